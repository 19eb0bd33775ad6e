#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "client/layer/exchange/private_file.h"

// Stores the structs of messages.h, in the host's byte order: only one build reads them back.
namespace wgtune::layer {

template <typename T>
void Encode(const T& value, std::string& out) {
  if constexpr (std::is_trivially_copyable_v<T> && !requires { T::Fields(value); }) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { T::Fields(value); }) {
    std::apply([&](const auto&... field) { (Encode(field, out), ...); }, T::Fields(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    Encode(value.size(), out);
    out += value;
  } else {
    Encode(value.size(), out);
    for (const auto& element : value) Encode(element, out);
  }
}

// Takes a value off the front of `in`. False if that ends too soon.
template <typename T>
bool Decode(std::string_view& in, T& value) {
  if constexpr (std::is_trivially_copyable_v<T> && !requires { T::Fields(value); }) {
    if (in.size() < sizeof value) return false;
    in.copy(reinterpret_cast<char*>(&value), sizeof value);
    in.remove_prefix(sizeof value);
    return true;
  } else if constexpr (requires { T::Fields(value); }) {
    return std::apply([&](auto&... field) { return (Decode(in, field) && ...); }, T::Fields(value));
  } else {
    size_t size = 0;
    if (!Decode(in, size) || size > in.size()) return false;
    if constexpr (std::is_same_v<T, std::string>) {
      value = in.substr(0, size);
      in.remove_prefix(size);
    } else {
      while (value.size() < size) {
        if (!Decode(in, value.emplace_back())) return false;
      }
    }
    return true;
  }
}

template <typename Message>
bool SaveMessage(const std::string& path, const Message& message) {
  std::string bytes;
  Encode(message, bytes);
  return WritePrivateFile(path, bytes);
}

// Nothing unless the file holds exactly one such message.
template <typename Message>
std::optional<Message> LoadMessage(const std::string& path) {
  const std::string bytes = ReadPrivateFile(path);
  std::string_view rest = bytes;
  Message message;
  if (!Decode(rest, message) || !rest.empty()) return std::nullopt;
  return message;
}

}  // namespace wgtune::layer
