#pragma once

#include <google/protobuf/message_lite.h>

#include <string>
#include <string_view>

namespace wgtune::storage {

// Builds a short key that is the same for the same sequence of parts, and for no other.
class Fingerprint {
 public:
  Fingerprint& Add(std::string_view part);
  Fingerprint& Add(const google::protobuf::MessageLite& part);

  // 128 bits, in hexadecimal.
  std::string Finish() const;

 private:
  std::string parts_;
};

}  // namespace wgtune::storage
