// Generated Protobuf code enters its files in a registry of the whole process as it loads, and a
// second entry for a file aborts the process. An application may well have its own stubs for
// wgtune.v1, and the library uses no reflection, so the shared library's copy stays unregistered:
// within it, this definition takes the place of Protobuf's, and exports.map keeps it there.
#include <google/protobuf/generated_message_reflection.h>

namespace google::protobuf::internal {

AddDescriptorsRunner::AddDescriptorsRunner(const DescriptorTable* /*table*/) {}

}  // namespace google::protobuf::internal
