#include <csignal>
#include <regex>

#include "tests/e2e/service/service_test.h"

namespace wgtune::e2e {
namespace {

using testing::HasSubstr;

// The port that the daemon has logged after `words`.
std::string LoggedPort(const Daemon& daemon, const std::string& words) {
  const std::string log = daemon.Log();
  const size_t start = log.rfind(words + " on port ");
  if (start == std::string::npos) throw std::runtime_error("the log has no port:\n" + log);
  return std::to_string(std::stoi(log.substr(start + words.size() + 9)));
}

Finished RunConfigured(const std::string& config) {
  const TempFolder home;
  home.Write("config/wgtune/wgtuned.toml", config);
  return RunProgram({ProgramPath("wgtuned"), "--idle-exit", "0.01"},
                    {.environment = With(HomeIn(home.path()), NoVulkanDevice())});
}

TEST(ConfigurationTest, RefusesAMistakeWithItsLine) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"# é\n\nmax-old-job = 3", "toml:3: unknown key `max-old-job`; did you mean `max-old-jobs`?"},
      {"\nmax-old-jobs = 'many'", "toml:2: --max-old-jobs"},
      {"max-dispatch-timings = -1", "toml:1: --max-dispatch-timings: give a number from 0"},
      {"time-slice = nan", "toml:1: --time-slice: give a number from 0"},
      {"max-blob-bytes = -1", "toml:1: --max-blob-bytes: give a whole number"},
      {"max-upload-bytes = '1.5GiB'", "toml:1: --max-upload-bytes: give a whole number"},
      {"metrics = 9464", "toml:1: --metrics: give HOST:PORT"},
      {"metrics = '127.0.0.1:99999'", "toml:1: --metrics: give HOST:PORT"},
      {"metrics = 'http://127.0.0.1:9464'", "toml:1: --metrics: give HOST:PORT"},
      {"db = '~/tune.db'", "toml:1: db: `~` is not expanded"},
      {"system = true", "toml:1: unknown key `system`"},
      {"group = 'no such group'", "there is no group `no such group`"},
      {"[limits]\nmax-old-jobs = 3", "toml:1: limits: expected a number"},
      {"\n\ndb = 'open", "toml:3: "}};
  for (const auto& [config, error] : mistakes) {
    const Finished finished = RunConfigured(config);
    EXPECT_EQ(finished.status, 2) << config;
    EXPECT_THAT(finished.err, HasSubstr(error));
  }
}

TEST(ConfigurationTest, FlagsOverrideTheFile) {
  const TempFolder folder;
  const auto file = folder.Write("my daemon.toml",
                                 "\xEF\xBB\xBFmax-old-jobs = 7\r\nmax-blob-bytes = \"3MiB\"\r\n");
  const Daemon daemon({.flags = {"--config", file, "--max-old-jobs", "9"}});
  std::map<std::string, uint64_t> limits;
  const v1::DaemonStatus status = daemon.Status();
  for (const auto& cache : status.caches()) limits[cache.name()] = cache.limit();
  EXPECT_EQ(limits["old jobs"], 9U);
  EXPECT_EQ(limits["blobs"], 3U << 20);
  EXPECT_THAT(daemon.Log(), testing::Not(HasSubstr("on port")));
}

TEST(ConfigurationTest, TheShippedFileShowsEveryFlagAndIsValid) {
  const std::string shipped = ReadFile(SourcePath("deploy/wgtuned.toml"));
  EXPECT_EQ(RunConfigured(shipped).status, 0);
  const std::string help = RunProgram({ProgramPath("wgtuned"), "--help"}).out;
  const std::regex flag("\n  --(?!version|system|config)([a-z-]+)");
  int flags = 0;
  for (std::sregex_iterator at(help.begin(), help.end(), flag), end; at != end; ++at, ++flags) {
    EXPECT_THAT(shipped, HasSubstr("\n#" + at->str(1) + " = "));
  }
  EXPECT_GT(flags, 10);
}

class MetricsTest : public ServiceTest {
 protected:
  MetricsTest() : ServiceTest({.flags = {"--metrics", "127.0.0.1:0"}}) {}

  std::string Scrape() const {
    return RunProgram({"curl", "--silent", "--noproxy", "*",
                       "http://127.0.0.1:" + LoggedPort(daemon_, "metrics") + "/metrics"})
        .out;
  }
};

TEST_F(MetricsTest, CountWhatTheDaemonDoes) {
  EXPECT_THAT(Scrape(), HasSubstr("\nwgtune_jobs_finished_total{state=\"done\"} 0\n"));
  PinAt(Doubling(256), 32);
  for (int count = 0; count < 3; ++count) LookUp(LookUpOf(256));
  const std::string scraped = Scrape();
  for (const char* line : {"wgtune_jobs_finished_total{state=\"done\"} 1", "wgtune_pins 1",
                           "wgtune_jobs_queued 0", "wgtune_cache_hits_total{cache=\"look-ups\"} 2",
                           "wgtune_cache_misses_total{cache=\"look-ups\"} 1",
                           "# TYPE wgtune_compiles_total counter"}) {
    EXPECT_THAT(scraped, HasSubstr(fmt::format("\n{}\n", line)));
  }
  EXPECT_THAT(scraped, testing::ContainsRegex("\nwgtune_compiles_total [1-9]"));
  EXPECT_THAT(scraped, testing::ContainsRegex("\nwgtune_info.*device=\"llvmpipe"));
  const pid_t worker = daemon_.Status().worker_pid();
  ASSERT_GT(worker, 0);
  kill(worker, SIGKILL);
  EXPECT_TRUE(Eventually(
      [&] { return Scrape().find("\nwgtune_worker_restarts_total 1\n") != std::string::npos; }));
}

class TcpTest : public testing::Test {
 protected:
  // Writes FILE.pem and FILE.key; self-signed if there is no `signer`.
  void Certify(const std::string& file, const std::string& name, const std::string& signer = "") {
    std::vector<std::string> command = {"openssl",
                                        "req",
                                        "-x509",
                                        "-newkey",
                                        "ec",
                                        "-pkeyopt",
                                        "ec_paramgen_curve:P-256",
                                        "-nodes",
                                        "-subj",
                                        "/CN=" + name,
                                        "-addext",
                                        "subjectAltName=IP:127.0.0.1",
                                        "-keyout",
                                        file + ".key",
                                        "-out",
                                        file + ".pem"};
    if (!signer.empty()) {
      command.insert(command.end(), {"-CA", signer + ".pem", "-CAkey", signer + ".key"});
    }
    const Finished openssl = RunProgram(command, {.folder = folder_.path()});
    ASSERT_EQ(openssl.status, 0) << openssl.err;
  }

  // With no certificate if `file` is empty.
  std::shared_ptr<grpc::ChannelCredentials> Presenting(const std::string& file) const {
    grpc::SslCredentialsOptions tls = {.pem_root_certs = ReadFile(folder_ / "ca.pem")};
    if (!file.empty()) {
      tls.pem_private_key = ReadFile(folder_ / (file + ".key"));
      tls.pem_cert_chain = ReadFile(folder_ / (file + ".pem"));
    }
    return grpc::SslCredentials(tls);
  }

  TempFolder folder_;
};

TEST_F(TcpTest, AdmitsOnlyListedCertificatesOfItsAuthority) {
  Certify("ca", "authority");
  for (const char* name : {"daemon", "first", "second", "unlisted"}) Certify(name, name, "ca");
  Certify("self-signed", "first");
  const Daemon daemon({.flags = {"--config", folder_.Write("wgtuned.toml", R"(
    tcp = "127.0.0.1:0"
    tls-cert = "daemon.pem"
    tls-key = "daemon.key"
    tls-client-ca = "ca.pem"
    tls-client = ["first=61001", "second=61002"])")}});
  const auto over = [&](const std::shared_ptr<grpc::ChannelCredentials>& credentials) {
    grpc::ChannelArguments direct;
    direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    Client client;
    client.Attach(grpc::CreateCustomChannel("ipv4:127.0.0.1:" + LoggedPort(daemon, "TLS"),
                                            credentials, direct));
    return client;
  };

  v1::FindMissingRequest request;
  request.add_sha256(over(Presenting("first")).Upload("private"));
  const auto find = [&](const auto& credentials) {
    return over(credentials).Call(&Stub::FindMissing, request);
  };
  EXPECT_EQ(Must(find(Presenting("first"))).sha256_size(), 0);
  EXPECT_EQ(Must(find(Presenting("second"))).sha256_size(), 1);
  EXPECT_THAT(find(Presenting("unlisted")), FailsWith(absl::StatusCode::kPermissionDenied, "list"));
  const auto refused = FailsWith(absl::StatusCode::kUnavailable, "");
  EXPECT_THAT(find(Presenting("self-signed")), refused);
  EXPECT_THAT(find(Presenting("")), refused);
  EXPECT_THAT(find(grpc::InsecureChannelCredentials()), refused);
}

TEST_F(TcpTest, DoesNotStartWithoutCertificates) {
  const Finished finished = RunConfigured("tcp = '127.0.0.1:0'");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("TCP needs mutual TLS"));
}

}  // namespace
}  // namespace wgtune::e2e
