#include "kernel/manual/manual.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>

namespace wgtune {
namespace {

std::vector<const CLI::Option*> ListedOptions(const CLI::App& command) {
  return command.get_options(
      [](const CLI::Option* option) { return !option->get_group().empty(); });
}

// Every line starts with an empty glyph, so that none is read as a request.
std::string Roff(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(
             text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", "\n\\&"}, {"'", "\\(aq"}, {"`", "\\(ga"}});
}

std::vector<std::string> Spellings(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

// What stands for the option's value; empty for a flag.
std::string ValueName(const CLI::Option& option) {
  if (option.get_expected_min() == 0) return "";
  if (!option.get_option_text().empty()) return option.get_option_text();
  const std::string type = option.get_type_name();
  return type.substr(0, type.find(':'));
}

std::string Synopsis(const CLI::App& command) {
  std::string words = " [OPTION...]";
  for (const CLI::Option* option : ListedOptions(command)) {
    if (!option->get_positional()) continue;
    const std::string name = option->get_name(true) + (option->get_allow_extra_args() ? "..." : "");
    words += option->get_required() ? " " + name : " [" + name + "]";
  }
  return command.get_subcommands({}).empty() ? words : " COMMAND" + words;
}

// Leaves out what `parent` has already described.
std::string OptionList(const CLI::App& command, const CLI::App* parent) {
  std::string list;
  for (const CLI::Option* option : ListedOptions(command)) {
    if (parent != nullptr && parent->get_option_no_throw(option->get_name()) != nullptr) continue;
    list +=
        option->get_positional()
            ? fmt::format(".TP\n\\fI{}\\fR\n", Roff(option->get_name(true)))
            : fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n",
                          Roff(absl::StrJoin(Spellings(*option), ", ")), Roff(ValueName(*option)));
    const std::string& preset = option->get_default_str();
    list +=
        Roff(option->get_description() + (preset.empty() ? "" : "; by default " + preset)) + "\n";
  }
  if (const std::string footer = command.get_footer(); !footer.empty()) {
    list += ".PP\n.nf\n" + Roff(footer) + "\n.fi\n";
  }
  return list;
}

std::string ManPage(const CLI::App& app, int section, const std::string& see_also) {
  const std::string& name = app.get_name();
  std::string page = fmt::format(
      ".TH {} {} \"\" wgtune\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n\\fB{}\\fR{}\n.SH "
      "OPTIONS\n{}",
      absl::AsciiStrToUpper(name), section, name, app.get_description(), name, Roff(Synopsis(app)),
      OptionList(app, nullptr));
  std::string group;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_group() != group) {
      group = command->get_group();
      page += fmt::format(".SH \"COMMANDS: {}\"\n", absl::AsciiStrToUpper(group));
    }
    page += fmt::format(".SS {} {}{}\n{}.\n{}", name, command->get_name(), Roff(Synopsis(*command)),
                        Roff(command->get_description()), OptionList(*command, &app));
  }
  return page + ".SH SEE ALSO\n" + Roff(see_also) + "\n";
}

std::string OptionWords(const CLI::App& command) {
  std::vector<std::string> words;
  for (const CLI::Option* option : ListedOptions(command)) {
    for (std::string& name : Spellings(*option)) words.push_back(std::move(name));
  }
  return absl::StrJoin(words, " ");
}

// Where this offers nothing, bash completes file names.
std::string BashCompletion(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : app.get_subcommands({})) {
    names += command->get_name() + " ";
    cases += fmt::format("      {}) commands='' options='{}'; break ;;\n", command->get_name(),
                         OptionWords(*command));
  }
  return fmt::format(R"sh(_{0}() {{
  local word current=${{COMP_WORDS[COMP_CWORD]}} commands='{1}' options='{2}'
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{3}      --) return ;;
    esac
  done
  [[ $current == -* ]] || options=$commands
  mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
}}
complete -o default -F _{0} {0}
)sh",
                     app.get_name(), names, OptionWords(app), cases);
}

}  // namespace

void AddManualFlags(CLI::App& app, int section, const std::string& see_also) {
  const auto add = [&app](const char* flag, const std::function<std::string()>& text) {
    const auto print = [text] {
      fmt::print("{}", text());
      throw CLI::Success();
    };
    app.add_flag_callback(flag, print)->group("")->configurable(false);
  };
  add("--print-manual", [&app, section, see_also] { return ManPage(app, section, see_also); });
  add("--print-completion", [&app] { return BashCompletion(app); });
}

}  // namespace wgtune
