#include "client/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "client/cli/job/printable.h"
#include "kernel/launch/nearest_name.h"
#include "kernel/manual/manual.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

constexpr char kWhichJob[] = "A job's id or name; by default the newest";

// Declares the commands and their options, which it binds to the arguments.
class CommandLine {
 public:
  explicit CommandLine(Arguments& arguments);

  absl::StatusOr<Command*> Parse(int argc, const char* const* argv);

 private:
  CLI::App& Add(const char* name, Command* command, const char* does, const char* examples);
  void AddTuning();
  void AddReports();
  void AddKernels();
  void AddPins();
  void AddPrograms();
  int SplitOffProgram(int argc, const char* const* argv);
  void AddGlobalOptions(CLI::App& command);
  void AddSourceOptions(CLI::App& command);
  void AddJobOptions(CLI::App& command);
  void AddListOptions(CLI::App& command);
  void AddDeviceOption(CLI::App& command);

  Arguments& args_;
  CLI::App app_{
      "Finds the fastest workgroup size of a Vulkan compute kernel, checks it and pins it.",
      "wgtune"};
  std::string group_;
  Command* chosen_ = nullptr;
};

// An option that is not a path. The API takes only UTF-8, and an empty word would mean "any".
template <typename Target>
CLI::Option* AddText(CLI::App& command, const char* name, const char* form, Target& target,
                     const char* help) {
  const auto check = [](const std::string& text) -> std::string {
    if (text.empty()) return "the value is empty";
    return IsUtf8(text) ? "" : "the value is not UTF-8";
  };
  // A repeated option takes one value each time, so that a file may follow it.
  return command.add_option(name, target, help)
      ->type_name(form)
      ->check(check)
      ->allow_extra_args(false);
}

CLI::Option* AddCount(CLI::App& command, const char* name, uint32_t& target, const char* help) {
  return command.add_option(name, target, help)
      ->type_name("N")
      ->check(CLI::Range(uint32_t{1}, UINT32_MAX).description(""));
}

CommandLine::CommandLine(Arguments& arguments) : args_(arguments) {
  app_.set_version_flag("--version", "wgtune " WGTUNE_VERSION, "Print the version");
  app_.set_help_flag("-h,--help", "Print this help");
  app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app_.get_formatter()->label("Positionals", "Arguments");
  app_.get_formatter()->column_width(32);
  app_.require_subcommand(0, 1);
  AddManualFlags(app_, 1, "wgtuned(8), glslc(1)");
  AddGlobalOptions(app_);
  AddTuning();
  AddReports();
  AddKernels();
  AddPins();
  AddPrograms();
  group_ = "Daemon";
  Add("devices", ListDevices, "List the Vulkan devices and their limits", "  wgtune devices");
  Add("status", ShowStatus, "Show the daemon, its queue and its caches", "  wgtune status --json");
  app_.get_formatter()->label("REQUIRED", "");
  app_.footer(R"(Examples:
  wgtune tune blur.comp --global 4096x4096
  wgtune init blur.comp > blur.toml && wgtune tune blur.toml
  wgtune tune --help

Exit status: 0 done, 1 the job failed, 2 bad input, 3 no daemon.)");
}

CLI::App& CommandLine::Add(const char* name, Command* command, const char* does,
                           const char* examples) {
  CLI::App& added = *app_.add_subcommand(name, does);
  added.group(group_)->footer(std::string("Examples:\n") + examples);
  added.callback([this, command] { chosen_ = command; });
  AddGlobalOptions(added);
  return added;
}

void CommandLine::AddGlobalOptions(CLI::App& command) {
  command.add_flag("--json", args_.json, "Print the daemon's reply as JSON");
  command.add_option("--socket", args_.socket, "The daemon's socket; also $WGTUNE_SOCKET")
      ->type_name("PATH");
}

void CommandLine::AddDeviceOption(CLI::App& command) {
  AddText(command, "--device", "DEVICE", args_.device,
          "A number or part of a name from `wgtune devices`");
}

void CommandLine::AddSourceOptions(CLI::App& command) {
  JobFlags& job = args_.job;
  command.option_defaults()->group("Options that replace keys of the job file");
  AddText(command, "--entry", "NAME", job.entry, "The entry point, if there are several");
  AddText(command, "--size", "NAME=N,...", job.sizes, "A problem size");
  AddText(command, "-D,--define", "NAME=VALUE", job.defines, "A macro; it may use sizes");
  command.add_option("-I,--include", job.include, "A folder of included files")
      ->type_name("FOLDER")
      ->allow_extra_args(false);
}

void CommandLine::AddJobOptions(CLI::App& command) {
  JobFlags& job = args_.job;
  AddSourceOptions(command);
  AddText(command, "--global", "XxYxZ", job.global, "Invocations, such as 1920x1080 or n,n");
  AddText(command, "--groups", "X,Y,Z", job.groups, "Group counts, where the kernel decides them");
  command.add_flag("--guarded{true}", job.guarded, "The kernel checks its bounds; =x,y for some")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  AddText(command, "--baseline", "XxYxZ", job.baseline, "The workgroup size that you run today");
  AddText(command, "--push", "NAME=VALUE", job.push, "A push constant");
  AddText(command, "--constant", "NAME=VALUE", job.constants, "A fixed specialization constant");
  AddText(command, "--name", "NAME", job.name, "A label; by default the file's stem");
}

void CommandLine::AddListOptions(CLI::App& command) {
  AddText(command, "NAME", "", args_.subject, "Only those of this name");
  CLI::Option* all = command.add_flag("--all", args_.all, "List all, as --json does");
  AddCount(command, "--limit", args_.limit, "List this many; a table has 40")->excludes(all);
  AddText(command, "--page-token", "TOKEN", args_.page_token, "Go on where a list stopped");
}

void CommandLine::AddTuning() {
  group_ = "Tuning";
  CLI::App& tune = Add("tune", Tune, "Find, check and pin the fastest workgroup size",
                       R"(  wgtune tune blur.comp --global 4096x4096
  wgtune tune scale.spv --global 1000003 --guarded --push count=1000003
  wgtune tune matmul.toml --size n=1024,2048 --budget 2m
  wgtune tune jobs/*.toml --json

Ctrl-C cancels the job.)");
  tune.add_option("FILE", args_.files, "Job files, or kernels (.comp .glsl .hlsl .spv .spvasm .cl)")
      ->type_name("")
      ->required();
  tune.add_flag("--force", args_.force, "Measure again, even if the answer is stored");
  tune.add_flag("--detach", args_.detach, "Submit the job and return at once");
  tune.add_option("--save-module", args_.save_module, "Write the SPIR-V that the pin is for")
      ->type_name("FILE");
  AddDeviceOption(tune);
  AddJobOptions(tune);
  AddText(tune, "--budget", "TIME", args_.job.budget,
          "Stop searching after this long, such as 30s");
  AddCount(tune, "--evaluations", args_.job.evaluations, "Stop after this many candidates");
  tune.add_flag("--exhaustive", args_.job.exhaustive, "Measure every candidate in full");

  AddListOptions(Add("jobs", ListJobs, "List jobs, newest first", "  wgtune jobs blur --limit 5"));
  AddText(Add("watch", WatchJob, "Follow a job to its end",
              "  wgtune watch 12\n\nCtrl-C leaves the job running."),
          "JOB", "", args_.subject, kWhichJob);
  AddText(Add("cancel", CancelJobs, "Stop a job", "  wgtune cancel 12\n  wgtune cancel blur"),
          "JOB", "", args_.subject, "A job's id, or a name for all of its unfinished jobs")
      ->required();
}

void CommandLine::AddReports() {
  group_ = "Results";
  CLI::App& show = Add("show", ShowJob, "Draw a job's landscape, or print its measurements",
                       "  wgtune show blur\n  wgtune show blur --format csv > blur.csv");
  AddText(show, "JOB", "", args_.subject, kWhichJob);
  show.add_flag("--all", args_.all, "List every candidate");
  show.add_option("--format", args_.show_format,
                  "csv, t4 (auto-tuning results) or trace (Perfetto)")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"csv", "t4", "trace"}).description(""));

  CLI::App& report = Add("report", WriteReport, "Write a web page of charts, to keep or share",
                         "  wgtune report blur -o blur.html\n  wgtune report -o all.html");
  AddText(report, "PIN", "", args_.subject, "A pin's id or name; by default all pins");
  report.add_option("-o,--output", args_.report_file, "The HTML file to write")
      ->type_name("FILE")
      ->required();
  AddCount(report, "--limit", args_.limit, "Draw charts for the newest N pins; by default 200");
  report.add_flag("--no-explain", args_.no_explain, "Run nothing on the device: no timelines");
}

void CommandLine::AddKernels() {
  group_ = "Kernels";
  const auto add_file = [&](CLI::App& command, const char* help) {
    command.add_option("FILE", args_.subject, help)->type_name("")->required();
  };
  CLI::App& inspect =
      Add("inspect", InspectKernel, "Show what a kernel needs and what can be tuned",
          "  wgtune inspect blur.comp\n  wgtune inspect blas.cl --entry saxpy");
  add_file(inspect, "A kernel or a job file");
  inspect.add_option("--save-module", args_.save_module, "Write the compiled SPIR-V")
      ->type_name("FILE");
  AddSourceOptions(inspect);

  CLI::App& init = Add("init", InitJobFile, "Print a job file for a kernel",
                       "  wgtune init blur.comp > blur.toml");
  add_file(init, "A kernel");
  AddSourceOptions(init);

  CLI::App& run = Add("run", RunKernel, "Run a kernel once, on the daemon's pinned pipeline",
                      R"(  wgtune run blur.toml --out dst=blurred.npy
  wgtune run scale.comp --global 1024 --in src=a.npy --out 0.1=b.npy)");
  add_file(run, "A job file or a kernel");
  run.add_option("--in", args_.inputs, "Fill an argument from a .npy or raw file")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  run.add_option("--out", args_.outputs, "Save an argument, as NumPy if FILE ends in .npy")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  AddDeviceOption(run);
  AddJobOptions(run);
}

void CommandLine::AddPins() {
  group_ = "Pins";
  AddListOptions(Add("pins", ListPins, "List pins, newest first", "  wgtune pins blur"));
  constexpr char kWhichPin[] = "A pin's id or name";
  AddText(Add("history", ShowHistory, "Show how a pin came to be, and how it runs",
              "  wgtune history blur"),
          "PIN", "", args_.subject, kWhichPin)
      ->required();

  CLI::App& explain = Add("explain", ExplainPins, "Show where the time of a pin's dispatch goes",
                          "  wgtune explain blur\n  wgtune explain blur --local 128x1x1");
  AddText(explain, "PIN", "", args_.subject, kWhichPin)->required();
  AddText(explain, "--local", "XxYxZ", args_.local, "Explain this size in place of the pin's");

  CLI::App& pin =
      Add("pin", PinCandidate, "Pin a size of your choice, if it is right and no slower",
          "  wgtune pin blur 32x4\n  wgtune pin matmul.toml 16x16 subgroup=32 tile=4");
  AddText(pin, "JOB", "", args_.subject, "A job's id or name, a job file or a kernel")->required();
  AddText(pin, "CANDIDATE", "", args_.words, "The workgroup size, then any other tuned values")
      ->allow_extra_args()
      ->required();
  AddDeviceOption(pin);
  AddJobOptions(pin);

  CLI::App& unpin = Add("unpin", Unpin, "Remove a pin, so that the baseline is served",
                        "  wgtune unpin 3\n  wgtune unpin blur --all");
  AddText(unpin, "PIN", "", args_.subject, kWhichPin)->required();
  unpin.add_flag("--all", args_.all, "Remove every pin of that name");

  CLI::App& write = Add("export", ExportPins, "Print pins for another host, or as a C header",
                        "  wgtune export > pins.jsonl\n  wgtune export blur --format c > pins.h");
  AddText(write, "NAME", "", args_.words, "Only pins of these names")->allow_extra_args();
  write.add_option("--format", args_.format, "json, for `wgtune import`, or c")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"json", "c"}).description(""));

  CLI::App& read = Add("import", ImportPins, "Take exported pins, and check each on this device",
                       "  wgtune import pins.jsonl\n  ssh gpu1 wgtune export | wgtune import -");
  read.add_option("FILE", args_.subject, "What `wgtune export` printed; - for standard input")
      ->type_name("")
      ->required();
  read.add_flag("--detach", args_.detach, "Do not wait for the checks");
  AddDeviceOption(read);
}

void CommandLine::AddPrograms() {
  group_ = "Unmodified programs";
  CLI::App& record = Add("record", RecordProgram, "Run the program after --, and tune its kernels",
                         R"(  wgtune record -- ./simulate --steps 10
  wgtune record --out jobs --budget 5s -- python3 infer.py)");
  record.allow_extras();
  record.add_option("--out", args_.keep, "Keep the jobs and their data in this new folder")
      ->type_name("FOLDER");
  AddCount(record, "--max-capture", args_.max_capture_mib, "Capture at most this many MiB; 1024");
  AddText(record, "--budget", "TIME", args_.job.budget, "Search each kernel for at most this long");
  AddCount(record, "--evaluations", args_.job.evaluations, "Try this many candidates for each");
  Add("exec", ExecProgram, "Run the program after -- with the pinned sizes",
      "  wgtune exec -- ./simulate --steps 100000")
      .allow_extras();
}

// CLI11 would split a program's argument such as "[a,b]", so it must not see them. Returns how many
// words are wgtune's own.
int CommandLine::SplitOffProgram(int argc, const char* const* argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const auto dashes = std::ranges::find(words, "--");
  const std::vector<CLI::App*> commands = app_.get_subcommands({});
  const auto name = std::ranges::find_first_of(words.begin() + 1, dashes, commands.begin(),
                                               commands.end(), {}, {}, &CLI::App::get_name);
  if (dashes == words.end() || (*name != "record" && *name != "exec")) return argc;
  args_.program.assign(dashes + 1, words.end());
  return dashes - words.begin();
}

absl::StatusOr<Command*> CommandLine::Parse(int argc, const char* const* argv) {
  try {
    app_.parse(SplitOffProgram(argc, argv), argv);
  } catch (const CLI::Success& done) {
    app_.exit(done);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> commands = app_.get_subcommands();
    if (!commands.empty()) {
      return BadInput("{}; see `wgtune {} --help`", error.what(), commands[0]->get_name());
    }
    const std::vector<std::string> extra = app_.remaining();
    if (extra.empty() || extra[0].starts_with('-')) {
      return BadInput("{}; see `wgtune --help`", error.what());
    }
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    const std::string nearest = NearestName(extra[0], names);
    return BadInput("unknown command `{}`; {}", extra[0],
                    nearest.empty() ? "see `wgtune --help`" : "did you mean `" + nearest + "`?");
  }
  if (chosen_ == nullptr) return BadInput("name a command\n\n{}", app_.help());
  if (chosen_ == RecordProgram || chosen_ == ExecProgram) {
    const std::string name = app_.get_subcommands()[0]->get_name();
    const std::vector<std::string> extra = app_.remaining(/*recurse=*/true);
    if (!extra.empty() || args_.program.empty()) {
      return BadInput("{}name the program after `--`, as in `wgtune {} -- PROGRAM ARGS...`",
                      extra.empty() ? "" : "`" + extra[0] + "` is not an option; ", name);
    }
  }
  return chosen_;
}

}  // namespace

absl::StatusOr<Command*> ParseCommandLine(int argc, const char* const* argv, Arguments& arguments) {
  return CommandLine(arguments).Parse(argc, argv);
}

}  // namespace wgtune::cli
