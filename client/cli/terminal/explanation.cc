#include "client/cli/terminal/explanation.h"

#include <absl/strings/str_split.h>

#include <cmath>
#include <functional>
#include <set>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/table.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

using DispatchPath = v1::DispatchPath;
using PathCell = std::function<std::string(const DispatchPath&)>;

constexpr size_t kExplanationColumns = 80;

// `start`, then `text` broken at spaces, with its later lines under its first.
std::string Hanging(const std::string& start, const std::string& text) {
  const size_t indent = WidthOf(start);
  std::string lines = start;
  size_t column = indent;
  const std::vector<std::string> words = absl::StrSplit(Printable(text), ' ', absl::SkipEmpty());
  for (const std::string& word : words) {
    if (column > indent) {
      const bool fits = column + 1 + WidthOf(word) <= kExplanationColumns;
      lines += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    lines += word;
    column += WidthOf(word);
  }
  return lines + "\n";
}

// A table with a column of figures for each path.
class PathTable {
 public:
  explicit PathTable(const v1::Explanation& explanation)
      : explanation_(explanation), table_(Headings(explanation)) {}

  void Add(const std::string& step, const std::string& label, const PathCell& figure,
           const PathCell& picture = nullptr) {
    std::vector<std::string> cells = {step, label};
    for (const DispatchPath& path : explanation_.paths()) {
      cells.push_back(figure(path));
      cells.push_back(picture ? picture(path) : "");
    }
    table_.Add(std::move(cells));
  }

  std::string Render() const { return table_.Render("  "); }

 private:
  static std::vector<std::string> Headings(const v1::Explanation& explanation) {
    std::vector<std::string> headings = {"STEP", ""};
    for (const DispatchPath& path : explanation.paths()) {
      headings.push_back(">" + DispatchPath::Role_Name(path.role()));
      headings.emplace_back();
    }
    return headings;
  }

  const v1::Explanation& explanation_;
  Table table_;
};

std::string SubjectSection(const v1::Explanation& explanation) {
  const v1::Pin& pin = explanation.pin();
  std::string text = Hanging(
      "", fmt::format("{} ({}): pin {}{}, on {}", pin.name(), ProblemText(pin.problem()), pin.id(),
                      pin.state() == v1::Pin::ACTIVE ? "" : " (" + EnumText(pin.state()) + ")",
                      explanation.device().name()));
  Table table({"", "", ""});
  for (const DispatchPath& path : explanation.paths()) {
    table.Add({EnumText(path.role()), LabelOf(path.candidate()),
               path.mismatch().empty() ? "output checked" : "OUTPUT WRONG"});
  }
  return text + table.Render("  ") + "\n" +
         Hanging("",
                 "A dispatch takes seven steps: (1) vkQueueSubmit hands over (2) the driver's "
                 "command stream, which (3) loads the size and arguments and (4) dispatches the "
                 "groups. (5) The ring buffer's write pointer advances, (6) the command processor "
                 "reads up to it, (7) wavefronts run and a fence signals.");
}

std::string StageBar(double share) {
  constexpr const char* kEighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  constexpr int kCells = 9;
  const int64_t eighths = std::lround(std::clamp(share, 0.0, 1.0) * kCells * 8);
  std::string bar;
  for (int64_t cell = 0; cell < eighths / 8; ++cell) bar += "█";
  return bar + kEighths[eighths % 8];
}

std::string MeasuredSection(const v1::Explanation& explanation) {
  // In the order of DispatchStage.Kind.
  constexpr std::pair<const char*, const char*> kStages[] = {{"2-4", "recording"},
                                                             {"1, 5", "vkQueueSubmit call"},
                                                             {"6", "wait for the GPU"},
                                                             {"7", "execution"},
                                                             {"7", "fence wakes the host"}};
  double longest_us = 0;
  double uncertainty_us = -1;
  std::set<std::string> gaps;
  for (const DispatchPath& path : explanation.paths()) {
    const v1::DispatchTimeline& timeline = path.timeline();
    longest_us = std::max(longest_us, timeline.total_us());
    if (timeline.has_uncertainty_us()) {
      uncertainty_us = std::max(uncertainty_us, timeline.uncertainty_us());
    }
    for (const v1::DispatchStage& stage : timeline.stages()) gaps.insert(stage.unavailable());
  }
  gaps.erase("");

  PathTable table(explanation);
  int kind = 0;
  for (const auto& [step, label] : kStages) {
    table.Add(
        step, label,
        [&](const DispatchPath& path) -> std::string {
          const v1::DispatchStage& stage = path.timeline().stages(kind);
          if (!stage.unavailable().empty()) return "unavailable";
          return stage.time_us() == 0 ? "none" : TimeText(stage.time_us());
        },
        [&](const DispatchPath& path) {
          return StageBar(path.timeline().stages(kind).time_us() / longest_us);
        });
    ++kind;
  }
  table.Add("", "whole dispatch",
            [](const DispatchPath& path) { return TimeText(path.timeline().total_us()); });

  std::string text =
      fmt::format("Measured: one dispatch in a submit, medians of {}\n{}",
                  Counted(explanation.paths(0).timeline().runs(), "run"), table.Render());
  if (uncertainty_us >= 0) {
    text += fmt::format("  The clocks of GPU and host are matched to within {}.\n",
                        TimeText(std::max(uncertainty_us, 0.01)));
  }
  for (const std::string& gap : gaps) text += Hanging("  ", "Unavailable: " + gap + ".");
  return text;
}

std::string DriverSection(const v1::Explanation& explanation) {
  PathTable table(explanation);
  table.Add("", "compile time",
            [](const DispatchPath& path) { return TimeText(path.driver().compile_ms() * 1000); });
  const v1::DriverFigures& first = explanation.paths(0).driver();
  for (const auto& row : first.statistics()) {
    table.Add("", row.name(), [&](const DispatchPath& path) -> std::string {
      for (const auto& statistic : path.driver().statistics()) {
        if (statistic.name() == row.name()) return fmt::format("{:.12g}", statistic.value());
      }
      return "-";
    });
  }
  return "From the driver\n" + table.Render() +
         (first.unavailable().empty()
              ? ""
              : Hanging("  ", "Statistics are unavailable: " + first.unavailable() + "."));
}

std::string ComputedSection(const v1::Explanation& explanation) {
  using Path = const DispatchPath&;
  PathTable table(explanation);
  table.Add("3", "workgroup size",
            [](Path path) { return ToText(ToDims(path.launch().regions(0).local())); });
  table.Add("4", "groups",
            [](Path path) { return ToText(ToDims(path.launch().regions(0).groups())); });
  int regions = 1;
  for (Path path : explanation.paths()) regions = std::max(regions, path.launch().regions_size());
  if (regions == 1) table.Add("4", "tail regions", [](Path) { return "none"; });
  for (int index = 1; index < regions; ++index) {
    table.Add("4", fmt::format("tail region {}", index), [&](Path path) -> std::string {
      if (index >= path.launch().regions_size()) return "none";
      const v1::Region& region = path.launch().regions(index);
      return fmt::format("{} of {}", ToText(ToDims(region.groups())),
                         ToText(ToDims(region.local())));
    });
  }
  table.Add("7", "lanes per wavefront",
            [](Path path) { return fmt::to_string(path.computed().wave_width()); });
  table.Add("7", "wavefronts per group",
            [](Path path) { return fmt::to_string(path.computed().waves_per_group()); });
  table.Add("7", "idle lanes", [](Path path) -> std::string {
    const double percent = 100 * path.computed().idle_share();
    if (percent == 0) return "none";
    return percent < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", percent);
  });
  const uint32_t units = explanation.compute_units();
  if (units != 0) table.Add("7", "compute units", [&](Path) { return fmt::to_string(units); });
  table.Add("7", "groups per compute unit", [](Path path) -> std::string {
    if (!path.computed().has_groups_per_unit()) return "unavailable";
    const double groups = path.computed().groups_per_unit();
    return fmt::format("{:.{}f}", groups, groups < 1 ? 2 : 1);
  });
  return "Computed\n" + table.Render();
}

std::string DecodedPacket(const v1::Pm4Packet& packet) {
  std::string text = Hanging("    ", packet.opcode() + ": " + packet.purpose());
  for (const v1::Pm4Packet::Word& word : packet.words()) {
    text += Hanging(fmt::format("      {:08X}  {:<20}  ", word.value(), Printable(word.name())),
                    word.meaning());
  }
  return text;
}

std::string PacketLine(const v1::Pm4Packet& packet) {
  std::string words;
  for (const v1::Pm4Packet::Word& word : packet.words()) {
    words += fmt::format("{:08X} ", word.value());
  }
  return Hanging(fmt::format("    {:<17}", Printable(packet.opcode())), words);
}

// Only the first dispatch is decoded, since the others have the same fields.
std::string PacketSection(const v1::Explanation& explanation) {
  std::string text = "Computed: steps 3 and 4 as the PM4 packets that an AMD driver would write\n";
  bool decode = true;
  for (const DispatchPath& path : explanation.paths()) {
    for (int region = 0; region < path.launch().regions_size(); ++region) {
      text += fmt::format("  {}{}\n", EnumText(path.role()),
                          region == 0 ? "" : fmt::format(", tail region {}", region));
      for (const v1::Pm4Packet& packet : path.packets()) {
        if (std::cmp_not_equal(packet.region(), region)) continue;
        text += decode ? DecodedPacket(packet) : PacketLine(packet);
      }
      decode = false;
    }
  }
  return text;
}

}  // namespace

std::string ExplanationText(const v1::Explanation& explanation) {
  std::string text = SubjectSection(explanation);
  for (const auto section : {MeasuredSection, DriverSection, ComputedSection, PacketSection}) {
    text += "\n" + section(explanation);
  }
  text += "\nWhat this shows\n";
  for (const std::string& sentence : explanation.conclusions()) text += Hanging("  - ", sentence);
  return text;
}

}  // namespace wgtune::cli
