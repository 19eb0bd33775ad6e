#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "server/spirv/entry_point.h"
#include "server/spirv/type_layout.h"

namespace wgtune::spirv {

// A piece of memory: the id of a variable or, from the module's bound up, an addressed buffer.
using Object = uint32_t;
// Memory whose address the code gets in a way that cannot be followed.
inline constexpr Object kUnknownObject = 0;

// A part of an object.
struct Place {
  auto operator<=>(const Place&) const = default;

  Object object = kUnknownObject;
  Path path;
};

// A buffer whose device address is stored at a fixed offset in another object.
struct AddressedBuffer {
  Place slot;
  uint32_t offset = 0;
  // The types of the pointers that the code makes from the address.
  std::vector<uint32_t> pointer_types;
};

// Where each pointer and image of an entry point may come from, on any path through its code:
// through access chains, calls, phis, selects, composites, variables and integer arithmetic.
class DataFlow {
 public:
  // `address_words` are offsets in the push constants of addresses that the module types as
  // 32-bit words, as clspv does. `entry` must outlive the result.
  static absl::StatusOr<DataFlow> Of(const EntryPoint& entry, std::set<uint32_t> address_words);

  // What a pointer, image or sampler, or a composite of them, may refer to.
  std::vector<Place> Targets(uint32_t id) const;
  // nullopt unless the place is a fixed part of an explicitly laid out object.
  std::optional<uint32_t> Offset(const Place& place) const;
  // The type of an object, as the code first sees it.
  uint32_t TypeOf(Object object) const;
  // Whether an object is memory of the kernel's own, which no job supplies.
  bool IsInternal(Object object) const;
  // Each comes after the buffer that holds its address.
  const std::map<Object, AddressedBuffer>& addressed() const { return addressed_; }

  // Whether an instruction only hands its operands on, in a way that is followed here.
  static bool Forwards(uint32_t op);

 private:
  // One thing that a value may be.
  struct Trace {
    enum Kind { kPointer, kContent, kContentPlusOffset };
    auto operator<=>(const Trace&) const = default;

    // The part of the value that is meant.
    Path within;
    Kind kind = kPointer;
    // What it points to, or was loaded from.
    Place place;
  };
  using Traces = std::set<Trace>;

  explicit DataFlow(const EntryPoint& entry) : entry_(&entry) {}
  const Traces& TracesOf(uint32_t id) const;
  static Traces Part(const Traces& whole, const Path& path);
  static Traces Nested(const Traces& part, const Path& path);
  void Merge(const Traces& traces, Traces& into);
  void Step(const Instruction& instruction, uint32_t function);
  void Call(const Instruction& instruction);
  Traces Result(const Instruction& instruction);
  Traces Chain(const Instruction& instruction) const;
  Traces Arithmetic(const Instruction& instruction) const;
  Traces Load(uint32_t pointer);
  void Store(uint32_t pointer, const Traces& value);
  Traces AsType(const Traces& traces, uint32_t type);
  Object BufferAt(const Place& slot, uint32_t pointer_type);

  const EntryPoint* entry_;
  std::set<uint32_t> address_words_;
  bool has_addresses_ = false;
  // By id; a function's id stands for what it returns.
  std::unordered_map<uint32_t, Traces> values_;
  // What internal objects hold.
  std::unordered_map<Object, Traces> cells_;
  std::map<Object, AddressedBuffer> addressed_;
  // Grows with every new fact.
  size_t facts_ = 0;
  size_t work_ = 0;
};

bool IsDeviceAddress(const Module& module, uint32_t type);

}  // namespace wgtune::spirv
