#include "server/service/tcp_port.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/grpcpp.h>

#include <fstream>
#include <set>
#include <sstream>

#include "kernel/status/errors.h"
#include "server/service/access_policy.h"

namespace wgtune::service {
namespace {

// An authority may sign for more than this daemon, so its signature alone admits nobody.
class ListedClients final : public grpc::AuthMetadataProcessor {
 public:
  explicit ListedClients(std::set<std::string> names) : names_(std::move(names)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata&, grpc::AuthContext* context, OutputMetadata*,
                       OutputMetadata*) override {
    const auto names = context->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
    if (names.size() == 1 && names_.contains({names[0].begin(), names[0].end()})) {
      return grpc::Status::OK;
    }
    return {grpc::PERMISSION_DENIED,
            "the common name of this certificate is not in the daemon's tls-client list"};
  }

 private:
  const std::set<std::string> names_;
};

absl::StatusOr<std::string> ReadPem(const char* flag, const std::filesystem::path& path) {
  if (path.empty()) return BadInput("TCP needs mutual TLS, so --tcp needs {}", flag);
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, fmt::format("{} {}", flag, path.string()));
  std::ostringstream text;
  text << file.rdbuf();
  if (text.str().find("-----BEGIN") == std::string::npos) {
    return BadInput("{} {}: this is not a PEM file", flag, path.string());
  }
  return text.str();
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TcpCredentials(const TcpSettings& tcp) {
  grpc::SslServerCredentialsOptions tls(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  auto& own = tls.pem_key_cert_pairs.emplace_back();
  ASSIGN_OR_RETURN(own.cert_chain, ReadPem("--tls-cert", tcp.certificate));
  ASSIGN_OR_RETURN(own.private_key, ReadPem("--tls-key", tcp.key));
  ASSIGN_OR_RETURN(tls.pem_root_certs, ReadPem("--tls-client-ca", tcp.client_authority));
  if (tcp.clients.empty()) return BadInput("--tcp would admit nobody; add a --tls-client");

  std::set<std::string> names;
  for (const std::string& client : tcp.clients) {
    const size_t equals = client.rfind('=');
    const std::string name = client.substr(0, equals);
    if (equals == std::string::npos || name.empty() || !names.insert(name).second) {
      return BadInput("--tls-client {}: give COMMON_NAME=USER, once for each name", client);
    }
    ASSIGN_OR_RETURN(const uint32_t uid,
                     Within("--tls-client " + client, UserId(client.substr(equals + 1))));
    IntroduceCertificate(name, {.uid = uid, .may_tune = true});
  }
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(std::make_shared<ListedClients>(std::move(names)));
  return credentials;
}

}  // namespace wgtune::service
