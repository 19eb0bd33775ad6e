#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "client/cli/job/toml_value.h"

namespace wgtune::cli {

// The job file spells most keys as the API spells its fields, so a field's type says how to read
// it: a string takes any scalar, a list takes one value too, an enumeration takes its names in
// lower case, and a map takes dotted keys as one name.
absl::Status ReadField(const TomlValue& value, const google::protobuf::FieldDescriptor& field,
                       google::protobuf::Message& message);

using KeyReaders = std::vector<std::pair<std::string, TomlValue::Reader>>;

// Reads a table whose keys are those of `special` and the other fields of `message`. A key with a
// null reader is not one of the job file's. `other` is as for TomlValue::ReadKeys.
absl::Status ReadFields(const TomlValue& table, google::protobuf::Message& message,
                        KeyReaders special = {}, const TomlValue::Reader& other = nullptr);

}  // namespace wgtune::cli
