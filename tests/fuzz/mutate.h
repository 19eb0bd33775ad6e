#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "wgtune/v1/tuner.pb.h"

// Changes to an input that keep enough of its structure to get past the first checks.
namespace wgtune::fuzz {

// The source of every choice.
class Dice {
 public:
  // `scramble` changes bytes blindly, as libFuzzer does.
  Dice(uint32_t seed, std::function<std::string(std::string)> scramble)
      : random_(seed), scramble_(std::move(scramble)) {}

  size_t Below(size_t count) { return random_() % count; }
  auto& Pick(auto& choices) { return choices[Below(std::size(choices))]; }
  // Small, or at the edge of a type.
  uint64_t Number() { return Below(2) == 0 ? Below(20) : (uint64_t{1} << Below(64)) - Below(3); }
  std::string Scramble(std::string bytes) { return scramble_(std::move(bytes)); }

 private:
  std::mt19937 random_;
  std::function<std::string(std::string)> scramble_;
};

std::string MutateModule(std::string input, Dice& dice);
// For expressions, TOML and NumPy headers.
std::string MutateText(std::string input, Dice& dice);
std::string MutateJobSpec(std::string input, Dice& dice);
std::string MutateExport(std::string input, Dice& dice);

// An export as one string of length-delimited records. Reading stops at the first damaged one.
std::string JoinRecords(const std::vector<v1::ExportRecord>& records);
std::vector<v1::ExportRecord> SplitRecords(const std::string& bytes);

}  // namespace wgtune::fuzz
