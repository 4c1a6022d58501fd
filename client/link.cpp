#include "client/link.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <mutex>
#include <random>

#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>

#include "unscatter/metadata.h"
#include "unscatter/v1/status.grpc.pb.h"

namespace unscatter::client {
namespace {

using Kind = Error::Kind;

std::string read_file(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string bytes(1 << 20, 0);
  stream.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!stream.eof()) {
    throw Error(Kind::kBadInput,
                "cannot read " + path + "; expected a readable file of under 1 MB");
  }
  return bytes.substr(0, stream.gcount());
}

/// The first word outside a comment, so that a line of the server's own file serves.
std::string token_in(const std::string& path) {
  std::string text = read_file(path);
  text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::size_t start = text.find_first_not_of(" \t\r\n");
  while (start != std::string::npos && text[start] == '#') {
    start = text.find_first_not_of(" \t\r\n", text.find_first_of("\r\n", start));
  }
  if (start == std::string::npos) {
    throw Error(Kind::kBadInput, path + " holds no token");
  }
  return text.substr(start, text.find_first_of(" \t\r\n", start) - start);
}

bool uses_tls(const ConnectOptions& options) {
  return options.tls || !options.ca_file.empty() || !options.certificate_file.empty();
}

void check_options(const std::string& address, const ConnectOptions& options) {
  if (options.certificate_file.empty() != options.key_file.empty()) {
    throw Error(Kind::kBadInput,
                "only one of the client's certificate and key is given; expected both");
  }
  for (const auto& [path, kind] : {std::pair(options.ca_file, "CERTIFICATE"),
                                   std::pair(options.certificate_file, "CERTIFICATE"),
                                   std::pair(options.key_file, "PRIVATE KEY")}) {
    if (!path.empty() && read_file(path).find(std::string(kind) + "-----") == std::string::npos) {
      throw Error(Kind::kBadInput, path + " holds no " + kind + " in PEM");
    }
  }
  const bool has_token = !options.token.empty() || !options.token_file.empty();
  if (has_token && !uses_tls(options) && !options.insecure && !names_loopback(address)) {
    throw Error(Kind::kBadInput,
                "the token would go to " + address +
                    " in plain text; expected TLS (--tls or --ca-cert), or --insecure");
  }
}

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const ConnectOptions& options) {
  if (options.ca_file.empty() && options.certificate_file.empty()) {
    return options.tls ? grpc::SslCredentials({}) : grpc::InsecureChannelCredentials();
  }
  grpc::experimental::TlsChannelCredentialsOptions tls;
  tls.set_certificate_provider(std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      options.key_file, options.certificate_file, options.ca_file, /*refresh_interval_sec=*/1));
  if (!options.ca_file.empty()) {
    tls.watch_root_certs();
  }
  if (!options.certificate_file.empty()) {
    tls.watch_identity_key_cert_pairs();
  }
  return grpc::experimental::TlsCredentials(tls);
}

grpc::ChannelArguments channel_arguments(const Target& target, const ConnectOptions& options) {
  grpc::ChannelArguments arguments;
  if (!target.authority.empty() && uses_tls(options)) {
    arguments.SetSslTargetNameOverride(target.authority);
  }
  arguments.SetMaxReceiveMessageSize(-1);
  // Or gRPC would put all of a process's Clients on one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A lab PC's web proxy is no way to the server next door.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Retries would keep a copy of what has been sent.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // For an address that gRPC resolves itself.
  arguments.SetLoadBalancingPolicyName("round_robin");
  // gRPC's own pause grows to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  const int keepalive_ms = static_cast<int>(options.keepalive.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_ms);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

Error unknown_host(const std::string& address) {
  return {Kind::kUnavailable, "the host of " + address + " is not known; expected HOST:PORT"};
}

bool becomes_ready(grpc::Channel& channel, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::system_clock::now() + patience;
  for (auto state = channel.GetState(true); state != GRPC_CHANNEL_READY;
       state = channel.GetState(true)) {
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) {
      // Only while somebody waits does gRPC look at a connection that it is trying again.
      return channel.WaitForStateChange(
                 state, std::chrono::system_clock::now() + std::chrono::milliseconds(2)) &&
             channel.GetState(true) == GRPC_CHANNEL_READY;
    }
    if (!channel.WaitForStateChange(state, deadline)) {
      return false;
    }
  }
  return true;
}

/// A channel tells why it has failed only to a call.
Error why_not_connected(const Channel& channel, const std::string& address, bool tls) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(100));
  v1::GetStatusResponse unused;
  const std::string cause =
      v1::StatusService::Stub(channel).GetStatus(&context, {}, &unused).error_message();
  const auto says = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (says("DNS resolution")) {
    return unknown_host(address);
  }
  if (says("Failed to connect to remote host") || !says("last error")) {
    return {Kind::kUnavailable,
            "no server answers at " + address +
                "; expected `unscatter serve` to be listening on that HOST:PORT"};
  }
  return {
      Kind::kUnavailable,
      tls ? "cannot make a TLS connection to " + address +
                "; expected a server whose certificate is valid for that name under --ca-cert, "
                "and a valid --client-cert if it asks for one"
          : "the server at " + address +
                " hung up; expected an unscatter server, and --ca-cert or --tls if it uses TLS"};
}

std::string metadata_value(const std::multimap<grpc::string_ref, grpc::string_ref>& metadata,
                           const char* key) {
  const auto found = metadata.find(key);
  return found == metadata.end() ? "" : std::string(found->second.begin(), found->second.end());
}

std::pair<Kind, std::string> explain(const grpc::Status& status, const std::string& server,
                                     bool gave_up) {
  const std::string message = status.error_message();
  switch (status.error_code()) {
    case grpc::INVALID_ARGUMENT:
    case grpc::NOT_FOUND:
      return {Kind::kBadInput, message};
    case grpc::RESOURCE_EXHAUSTED:
      return {Kind::kNoRoom, server + " has no room: " + message};
    case grpc::OUT_OF_RANGE:
      return {Kind::kNotConverged, message};
    case grpc::UNAUTHENTICATED:
    case grpc::PERMISSION_DENIED:
      return {Kind::kDenied, server + " refused the call: " + message};
    case grpc::CANCELLED:
      if (gave_up) {
        return {Kind::kCancelled, "the call to " + server + " was cancelled"};
      }
      // gRPC itself cancels a call that reaches a server in the moment that it shuts down.
      return {Kind::kUnavailable, server + " is unavailable: it dropped the call"};
    case grpc::ABORTED:
      return {Kind::kCancelled, server + " ended the call: " + message};
    case grpc::UNAVAILABLE:
      return {Kind::kUnavailable, server + " is unavailable: " + message};
    case grpc::DEADLINE_EXCEEDED:
      return {Kind::kDeadline, server + " did not answer before the deadline"};
    case grpc::UNIMPLEMENTED:
      return {Kind::kOther, server +
                                " does not know this call; expected an unscatter server of "
                                "this release or a later one"};
    default:
      return {Kind::kOther, server + " failed: " + message};
  }
}

}  // namespace

Link::Link(const std::string& address, ConnectOptions options)
    : address_(address),
      name_("the server at " + address),
      options_(std::move(options)),
      // Or programs that make one call would all take the first server.
      turn_(std::random_device()()) {
  check_options(address, options_);
  // Never undone: gRPC's last shutdown can wait ten seconds for an idle poller.
  static std::once_flag started;
  std::call_once(started, grpc_init);
  on_any_server([](const Channel&) {});
  --turn_;
}

Link::Link(Channel channel, std::string name)
    : name_(std::move(name)),
      options_{.reconnect = {}},
      servers_{{.channel = std::move(channel)}} {}

std::vector<Link::Server> Link::servers_in_turn() const {
  constexpr std::chrono::seconds kResolvingPeriod(5);
  const std::scoped_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now();
      !address_.empty() && now >= next_resolving_) {
    std::vector<Server> present;
    for (const Target& target : resolve(address_)) {
      const auto known = std::ranges::find(servers_, target, &Server::target);
      present.push_back(
          known != servers_.end()
              ? *known
              : Server{target, grpc::CreateCustomChannel(target.address, credentials_for(options_),
                                                         channel_arguments(target, options_))});
    }
    servers_ = present.empty() ? servers_ : present;
    next_resolving_ = now + kResolvingPeriod;
  }
  if (servers_.empty()) {
    throw unknown_host(address_);
  }
  std::vector<Server> servers = servers_;
  std::ranges::rotate(servers,
                      servers.begin() + static_cast<std::ptrdiff_t>(turn_++ % servers.size()));
  return servers;
}

void Link::on_any_server(const std::function<void(const Channel&)>& use,
                         bool (*moves_on)(const Error&)) const {
  std::vector<Server> servers = servers_in_turn();
  std::optional<Error> refusal;
  // One that neither accepts nor refuses is waited for only when the others have had their turn.
  for (const auto patience :
       {std::min(options_.timeout, std::chrono::milliseconds(300)), options_.timeout}) {
    for (Server& server : servers) {
      if (!server.channel || (!address_.empty() && !becomes_ready(*server.channel, patience))) {
        continue;
      }
      try {
        use(std::exchange(server.channel, nullptr));
        return;
      } catch (const Error& error) {
        if (!moves_on(error)) {
          throw;
        }
        refusal = error;
      }
    }
  }
  if (refusal) {
    throw Error(*refusal);
  }
  // Of a name's addresses, one at which something answered has more to say.
  std::vector<Error> causes;
  causes.reserve(servers.size());
  for (const Server& server : servers) {
    causes.push_back(why_not_connected(server.channel, address_, uses_tls(options_)));
  }
  throw std::ranges::min(causes, {}, [](const Error& cause) {
    return std::string_view(cause.what()).starts_with("no server");
  });
}

void Link::prepare(grpc::ClientContext& context, Deadline deadline) const {
  context.set_deadline(deadline);
  const std::string own =
      options_.token_file.empty() ? options_.token : token_in(options_.token_file);
  // gRPC aborts the process at any other byte.
  if (!std::ranges::all_of(own, [](char letter) { return letter > ' ' && letter <= '~'; })) {
    throw Error(Kind::kBadInput,
                "the token is not printable ASCII; expected it in plain text or UTF-8");
  }
  if (!own.empty()) {
    context.AddMetadata("authorization", "Bearer " + own);
  }
}

void Link::check(const grpc::Status& status, const grpc::ClientContext& context,
                 bool gave_up) const {
  if (status.ok()) {
    return;
  }
  const auto [kind, message] = explain(status, name_, gave_up);
  const std::string pause = metadata_value(context.GetServerTrailingMetadata(), v1::kRetryKey);
  int pause_ms = 0;
  std::from_chars(pause.data(), pause.data() + pause.size(), pause_ms);
  throw Error(kind, message,
              {.call_id = call_id_of(context),
               .may_retry = kind == Kind::kUnavailable || (kind == Kind::kNoRoom && pause_ms > 0)});
}

std::string call_id_of(const grpc::ClientContext& context) {
  return metadata_value(context.GetServerInitialMetadata(), v1::kCallIdKey);
}

}  // namespace unscatter::client
