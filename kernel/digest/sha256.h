#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace wgtune {

// The name of content that arrives in parts: its SHA-256, in lower-case hexadecimal.
class Sha256Stream {
 public:
  Sha256Stream();

  void Add(std::string_view bytes);
  // Call once, last.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256(std::string_view bytes);

}  // namespace wgtune
