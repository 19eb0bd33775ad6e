#pragma once

#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

namespace wgtune {

// A message from its text format. Throws if the text is not one.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::runtime_error("cannot parse " + text);
  }
  return message;
}

}  // namespace wgtune
