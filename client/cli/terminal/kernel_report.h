#pragma once

#include <string>

#include "wgtune/v1/kernel.pb.h"

namespace wgtune::cli {

// What a kernel needs and what can be tuned, under the heading `title`.
std::string KernelReport(const std::string& title, const v1::Kernel& kernel);

// The words that the report and a new job file share. None is made printable.

// "storage buffer, in, f32[]".
std::string ResourceText(const v1::Resource& resource);
// The name, or "@8" in a module without names.
std::string KeyOf(const v1::Field& field);
// "f32", "f32x4" or "f32x4[3]".
std::string TypeText(const v1::Field& field);
// The name, or "id:3".
std::string KeyOf(const v1::Constant& constant);
// As a TOML value.
std::string DefaultOf(const v1::Constant& constant);
// Whether the launch sets this constant, so that a job must not.
bool IsSetByLaunch(const v1::Constant& constant, const v1::Geometry& geometry);
// Whether the size can change, and if not, why not and what to do.
std::string TunabilityText(const v1::Kernel& kernel);

}  // namespace wgtune::cli
