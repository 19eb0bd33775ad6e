#include "storage/fingerprint.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "kernel/digest/sha256.h"

namespace wgtune::storage {

Fingerprint& Fingerprint::Add(std::string_view part) {
  parts_.append(std::to_string(part.size())).append(":").append(part);
  return *this;
}

Fingerprint& Fingerprint::Add(const google::protobuf::MessageLite& part) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    // The order of a map's entries otherwise changes from one process to the next.
    coded.SetSerializationDeterministic(true);
    part.SerializeToCodedStream(&coded);
  }
  return Add(bytes);
}

std::string Fingerprint::Finish() const { return Sha256(parts_).substr(0, 32); }

}  // namespace wgtune::storage
