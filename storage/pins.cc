#include "storage/pins.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "kernel/launch/dims.h"
#include "kernel/status/errors.h"
#include "storage/device_model.h"
#include "storage/fingerprint.h"
#include "storage/jobs.h"
#include "storage/pin_history.h"

namespace wgtune::storage {
namespace {

std::string DriverOf(const v1::DeviceKey& device) {
  return fmt::format("{:x}:{}", device.driver_version(), device.pipeline_cache_uuid());
}

std::string FamilyOf(const v1::Problem& problem, const v1::DeviceKey& device) {
  Fingerprint family;
  family.Add(ModelOf(device)).Add(problem.module_sha256()).Add(problem.entry());
  family.Add(problem.options());
  for (const v1::ConstantValue& constant : problem.constants()) {
    family.Add(fmt::format("{}={}", constant.id(), constant.bits()));
  }
  for (int axis = 0; axis < problem.offset_size(); ++axis) {
    if (problem.offset(axis) != 0) family.Add(fmt::format("{}+{}", axis, problem.offset(axis)));
  }
  return family.Finish();
}

Dims RangeOf(const v1::Problem& problem) {
  return problem.global().empty() ? Dims{0, 0, 0} : ToDims(problem.global());
}

std::string SizeText(const std::string& name, int64_t value) {
  return fmt::format("[{}={}]", name, value);
}

std::string SizesOf(const v1::Problem& problem) {
  const std::map<std::string, int64_t> sorted(problem.sizes().begin(), problem.sizes().end());
  std::string text;
  for (const auto& [name, value] : sorted) text += SizeText(name, value);
  return text;
}

// From rows of `id, pin`.
std::optional<v1::Pin> NextPinIn(Rows& rows) {
  if (!rows.Next()) return std::nullopt;
  auto pin = rows.Get<v1::Pin>(1);
  pin.set_id(rows.Get<uint32_t>(0));
  return pin;
}

std::optional<v1::Pin> FirstPinIn(Rows&& rows) { return NextPinIn(rows); }

std::vector<v1::Pin> PinsIn(Rows&& rows) {
  std::vector<v1::Pin> pins;
  while (std::optional<v1::Pin> pin = NextPinIn(rows)) pins.push_back(*std::move(pin));
  return pins;
}

}  // namespace

uint32_t PutPin(Connection& db, const v1::Pin& pin, v1::PinEvent::Kind kind) {
  const v1::Problem& problem = pin.problem();
  const std::string family = FamilyOf(problem, pin.device());
  const std::string sizes = SizesOf(problem);
  const auto [x, y, z] = RangeOf(problem);
  uint32_t id = 0;
  uint32_t earlier_job = 0;
  if (Rows row = db.Query(
          "SELECT id, job FROM pins WHERE family = ? AND x = ? AND y = ? AND z = ? AND sizes = ?",
          family, x, y, z, sizes);
      row.Next()) {
    id = row.Get<uint32_t>(0);
    earlier_job = row.Get<uint32_t>(1);
  }
  if (id == 0) {
    id = *db.One<uint32_t>(
        "INSERT INTO pins VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", family, x,
        y, z, sizes, pin.name(), pin.state(), ModelOf(pin.device()), DriverOf(pin.device()),
        pin.job_id(), pin);
  } else {
    db.Execute("UPDATE pins SET name = ?, state = ?, driver = ?, job = ?, pin = ? WHERE id = ?",
               pin.name(), pin.state(), DriverOf(pin.device()), pin.job_id(), pin, id);
    ReleaseJob(db, earlier_job);
  }
  v1::Pin tuned;
  *tuned.mutable_tuned_ids() = pin.tuned_ids();
  db.Execute("INSERT OR IGNORE INTO tuned_ids VALUES (?, ?, ?)", problem.module_sha256(),
             problem.entry(), tuned);
  AddPinEvent(db, id, pin, kind);
  return id;
}

absl::StatusOr<v1::Pin> GetPin(Connection& db, uint32_t pin_id) {
  auto pin = FirstPinIn(db.Query("SELECT id, pin FROM pins WHERE id = ?", pin_id));
  if (!pin) return Error(absl::StatusCode::kNotFound, "there is no pin {}", pin_id);
  return *std::move(pin);
}

std::vector<v1::Pin> ListPins(Connection& db, const Page& page) {
  if (page.name.empty()) {
    return PinsIn(
        db.Query("SELECT id, pin FROM pins WHERE state < 3 AND id < ? ORDER BY id DESC LIMIT ?",
                 page.before, page.size));
  }
  return PinsIn(db.Query(
      "SELECT id, pin FROM pins WHERE state < 3 AND name = ? AND id < ? ORDER BY id DESC LIMIT ?",
      page.name, page.before, page.size));
}

std::optional<v1::Pin> FindPin(Connection& db, const v1::Problem& problem,
                               const v1::DeviceKey& device) {
  const auto [x, y, z] = RangeOf(problem);
  return FirstPinIn(
      db.Query("SELECT id, pin FROM pins "
               "WHERE family = ? AND x = ? AND y = ? AND z = ? AND sizes = ? AND state < 3",
               FamilyOf(problem, device), x, y, z, SizesOf(problem)));
}

std::optional<v1::Pin> FindPinWithSizes(Connection& db, const v1::Problem& problem,
                                        const v1::DeviceKey& device) {
  const auto [x, y, z] = RangeOf(problem);
  Rows rows = db.Query(
      "SELECT id, pin, sizes, state FROM pins "
      "WHERE family = ? AND x = ? AND y = ? AND z = ? AND state < 3 ORDER BY sizes",
      FamilyOf(problem, device), x, y, z);
  std::optional<v1::Pin> found;
  while (rows.Next()) {
    const auto sizes = rows.Get<std::string>(2);
    if (!std::ranges::all_of(problem.sizes(), [&](const auto& size) {
          return sizes.find(SizeText(size.first, size.second)) != std::string::npos;
        })) {
      continue;
    }
    found = rows.Get<v1::Pin>(1);
    found->set_id(rows.Get<uint32_t>(0));
    if (found->state() == v1::Pin::ACTIVE) break;
  }
  return found;
}

std::vector<uint32_t> NeighbouringPins(Connection& db, const v1::Problem& problem,
                                       const v1::DeviceKey& device, uint32_t count) {
  const Dims range = RangeOf(problem);
  Rows rows = db.Query(
      "SELECT * FROM (SELECT id, x, y, z FROM pins WHERE family = ?1 AND state = 0 "
      "  AND 1.0 * x * y * z <= ?2 ORDER BY 1.0 * x * y * z DESC LIMIT ?3) UNION ALL "
      "SELECT * FROM (SELECT id, x, y, z FROM pins WHERE family = ?1 AND state = 0 "
      "  AND 1.0 * x * y * z > ?2 ORDER BY 1.0 * x * y * z LIMIT ?3)",
      FamilyOf(problem, device), 1.0 * range[0] * range[1] * range[2], count);
  std::multimap<double, uint32_t> by_distance;
  while (rows.Next()) {
    double distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      distance += std::abs(std::log((rows.Get<double>(axis + 1) + 1) / (range[axis] + 1.0)));
    }
    by_distance.emplace(distance, rows.Get<uint32_t>(0));
  }
  std::vector<uint32_t> ids;
  ids.reserve(by_distance.size());
  for (const auto& [distance, id] : by_distance) ids.push_back(id);
  return ids;
}

std::vector<std::vector<uint32_t>> TunedIdSets(Connection& db, const v1::Problem& problem) {
  std::vector<std::vector<uint32_t>> sets;
  for (const v1::Pin& pin :
       db.All<v1::Pin>("SELECT pin FROM tuned_ids WHERE module = ? AND entry = ?",
                       problem.module_sha256(), problem.entry())) {
    sets.emplace_back(pin.tuned_ids().begin(), pin.tuned_ids().end());
  }
  return sets;
}

std::vector<v1::Pin> NewestPins(Connection& db, const v1::DeviceKey& device, uint32_t count) {
  return PinsIn(
      db.Query("SELECT id, pin FROM pins WHERE state = 0 AND model = ? AND driver = ? "
               "ORDER BY id DESC LIMIT ?",
               ModelOf(device), DriverOf(device), count));
}

std::vector<v1::Pin> PinsOfOtherDrivers(Connection& db, const v1::DeviceKey& device,
                                        uint32_t count) {
  // `!=` would read the pins of this driver too.
  return PinsIn(
      db.Query("SELECT id, pin FROM pins WHERE state = 0 AND model = ?1 AND driver < ?2 UNION ALL "
               "SELECT id, pin FROM pins WHERE state = 0 AND model = ?1 AND driver > ?2 LIMIT ?3",
               ModelOf(device), DriverOf(device), count));
}

std::optional<v1::Pin> NextStalePin(Connection& db, const v1::DeviceKey& device, uint32_t after) {
  return FirstPinIn(
      db.Query("SELECT id, pin FROM pins WHERE state = 1 AND model = ? AND id > ? "
               "ORDER BY id LIMIT 1",
               ModelOf(device), after));
}

}  // namespace wgtune::storage
