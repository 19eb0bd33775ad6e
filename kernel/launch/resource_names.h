#pragma once

#include <string>
#include <vector>

#include "wgtune/v1/kernel.pb.h"

// How a job names the resources of a kernel, which are given by their index in Kernel.resources.
namespace wgtune {

// "0.1"; or where its address is: "@8" in the push constants, "0.1@8" in a block.
std::string NumberOf(const v1::Kernel& kernel, int index);

// The one with that number, or those for which it is the best name that any has.
std::vector<int> ResourcesNamed(const v1::Kernel& kernel, const std::string& name);

// The best key that stands for a resource and no other.
std::string KeyOf(const v1::Kernel& kernel, int resource);

}  // namespace wgtune
