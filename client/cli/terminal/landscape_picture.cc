#include "client/cli/terminal/landscape_picture.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "client/cli/job/printable.h"
#include "client/cli/terminal/landscape.h"
#include "client/cli/terminal/words.h"
#include "kernel/launch/candidate.h"

namespace wgtune::cli {
namespace {

constexpr size_t kPictureColumns = 80;
// As many cells of two columns as fit beside the labels of the rows.
constexpr size_t kMostAxisValues = 34;
constexpr size_t kWideCell = 6;

// A band of times, up to `ratio` times the best.
struct Heat {
  double ratio;
  const char* shade;
  // Of the 256 colours. Both are set, so a cell reads the same on light and dark terminals.
  int background;
  int foreground;
};
constexpr Heat kHeats[] = {
    {1.05, "█", 220, 16}, {1.25, "▓", 78, 16}, {2, "▒", 30, 231}, {HUGE_VAL, "░", 60, 231}};

const Heat& HeatOf(double ratio) {
  return *std::ranges::find_if(kHeats, [&](const Heat& heat) { return !(ratio > heat.ratio); });
}

std::string Repeated(const std::string& text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

size_t WidestOf(const Landscape::Axis& axis) {
  return std::max(fmt::formatted_size("{}", axis.values.front()),
                  fmt::formatted_size("{}", axis.values.back()));
}

class LandscapePainter {
 public:
  LandscapePainter(const v1::Job& job, const Landscape& landscape, bool colour)
      : landscape_(landscape),
        baseline_(job.has_baseline() ? LabelOf(job.baseline()) : ""),
        colour_(colour) {}

  std::string Draw() {
    const bool flat = landscape_.down.name.empty();
    std::string title = flat
                            ? fmt::format("time by {}; shorter is faster", landscape_.across.name)
                            : fmt::format("time relative to the best, by {} (across) and {} (down)",
                                          landscape_.across.name, landscape_.down.name);
    if (!landscape_.held.empty()) title += ", at " + landscape_.held;
    Line(Printable(title));
    Line("");
    flat ? DrawBars() : DrawMap();
    for (const Landscape::Axis* axis : {&landscape_.across, &landscape_.down}) {
      if (axis->omitted == 0) continue;
      Line(Printable(
          fmt::format("left out: {} of {}", Counted(axis->omitted, "slower value"), axis->name)));
    }
    return text_;
  }

 private:
  void Line(const std::string& line) {
    text_ += "  " + line;
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += "\n";
  }

  std::string Painted(const Heat& heat, const std::string& text) const {
    return fmt::format("\x1b[48;5;{};38;5;{}m{}\x1b[0m", heat.background, heat.foreground, text);
  }

  double RatioOf(const v1::Candidate& candidate) const {
    return ShownTime(candidate) / landscape_.best_us;
  }

  // One column, which goes into the legend too.
  std::string MarkOf(const v1::Candidate& candidate) {
    static constexpr std::pair<const char*, const char*> kMarks[] = {
        {"·", "not run"},  {"*", "best"},    {"=", "tied"},         {" ", ""},
        {"~", "estimate"}, {"·", "not run"}, {"X", "wrong output"}, {"-", "illegal"},
        {"!", "failed"}};
    const size_t status = candidate.status();
    auto [mark, words] = kMarks[status < std::size(kMarks) ? status : 0];
    const std::string label = LabelOf(candidate);
    drew_baseline_ |= label == baseline_;
    if (status == v1::Candidate::BEST) {
      legend_[0] = fmt::format("* best{} {}", label == baseline_ ? " and baseline" : "", label);
    } else if (label == baseline_) {
      legend_[1] = fmt::format("B baseline {}{}{}", label, *words == 0 ? "" : ", ", words);
      return "B";
    } else if (*words != 0) {
      legend_[status == v1::Candidate::PENDING ? size_t{v1::Candidate::SKIPPED} : status] =
          fmt::format("{} {}", mark, words);
    }
    return mark;
  }

  // A wide cell is a shade, the ratio and a mark. A narrow one has no room for the ratio.
  std::string Cell(const v1::Candidate* candidate, bool wide) {
    const size_t width = wide ? kWideCell : 2;
    if (candidate == nullptr) return Repeated(" ", width);
    const std::string mark = MarkOf(*candidate);
    const double ratio = RatioOf(*candidate);
    if (ratio <= 0) return Repeated(" ", wide ? 4 : 1) + mark + (wide ? " " : "");
    const Heat& heat = HeatOf(ratio);
    std::string text = colour_ ? " " : heat.shade;
    if (wide) {
      const int decimals = ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0;
      text += fmt::format("{:>4.{}f}", std::min(ratio, 9999.0), decimals) + mark;
    } else {
      text += mark == " " ? text : mark;
    }
    return colour_ ? Painted(heat, text) : text;
  }

  void DrawMap() {
    const size_t margin = WidestOf(landscape_.down) + 1;
    const size_t digits = WidestOf(landscape_.across);
    const std::vector<int64_t>& columns = landscape_.across.values;
    const bool wide =
        digits < kWideCell && 2 + margin + columns.size() * kWideCell <= kPictureColumns;
    // Over narrow cells, a heading reads downwards.
    for (size_t digit = 0; digit < (wide ? 1 : digits); ++digit) {
      std::string line(margin, ' ');
      for (const int64_t value : columns) {
        line += wide ? fmt::format("{:>5} ", value)
                     : std::string{' ', fmt::format("{:>{}}", value, digits)[digit]};
      }
      Line(line);
    }
    for (size_t row = 0; row < landscape_.cells.size(); ++row) {
      std::string line = fmt::format("{:>{}} ", landscape_.down.values[row], margin - 1);
      for (const v1::Candidate* candidate : landscape_.cells[row]) line += Cell(candidate, wide);
      Line(line);
    }
    Line("");
    if (!wide && digits > 1) Line("the headings read downwards");
    DrawLegend();
  }

  void DrawLegend() {
    std::string scale;
    for (const Heat& heat : kHeats) {
      scale += colour_ ? Painted(heat, "  ") : heat.shade;
      scale += std::isinf(heat.ratio) ? " slower" : fmt::format(" up to {}x   ", heat.ratio);
    }
    Line(scale);
    if (!drew_baseline_ && !baseline_.empty()) {
      legend_[1] = fmt::format("the baseline {} is off this slice", baseline_);
    }
    std::string line;
    for (const auto& [place, entry] : legend_) {
      const std::string printable = Printable(entry);
      if (!line.empty() && 2 + WidthOf(line + printable) > kPictureColumns) {
        Line(std::exchange(line, ""));
      }
      line += printable + "   ";
    }
    Line(line);
  }

  void DrawBars() {
    constexpr double kLongestBar = 32;
    // One hopeless size must not flatten the differences between the rest.
    constexpr double kLongestRatio = 4;
    const std::vector<const v1::Candidate*>& row = landscape_.cells[0];
    double longest = 1;
    for (const v1::Candidate* candidate : row) longest = std::max(longest, RatioOf(*candidate));
    longest = std::min(longest, kLongestRatio);
    for (size_t i = 0; i < row.size(); ++i) {
      const v1::Candidate& candidate = *row[i];
      const double ratio = RatioOf(candidate);
      const size_t length = std::ceil(kLongestBar * std::min(ratio / longest, 1.0));
      const Heat& heat = HeatOf(ratio);
      const std::string bar =
          colour_ ? Painted(heat, Repeated(" ", length)) : Repeated(heat.shade, length);
      std::vector<std::string> words;
      if (candidate.status() != v1::Candidate::MEASURED) words = {EnumText(candidate.status())};
      if (LabelOf(candidate) == baseline_) words.emplace_back("baseline");
      Line(fmt::format(
          "{:>{}} {}{}{} {:>8} {:>6} {} {}", landscape_.across.values[i],
          WidestOf(landscape_.across), bar, ratio > longest ? ">" : " ",
          Repeated(" ", kLongestBar - length), ratio > 0 ? TimeText(candidate.time_us()) : "",
          ratio > 0 ? RatioText(ratio) : "", MarkOf(candidate), fmt::join(words, ", ")));
    }
  }

  const Landscape& landscape_;
  const std::string baseline_;
  const bool colour_;
  std::string text_;
  // The marks that have been drawn, with their meanings.
  std::map<size_t, std::string> legend_;
  bool drew_baseline_ = false;
};

}  // namespace

bool OutputTakesColour() {
  const char* forbidden = std::getenv("NO_COLOR");
  return TakesEscapes(STDOUT_FILENO) && (forbidden == nullptr || *forbidden == '\0');
}

std::string LandscapePicture(const v1::Job& job, bool colour) {
  const Landscape landscape = LandscapeOf(job, kMostAxisValues);
  return landscape.cells.empty() ? "" : LandscapePainter(job, landscape, colour).Draw();
}

}  // namespace wgtune::cli
