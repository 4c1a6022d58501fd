#include "server/runtime/guard.h"

#include <random>

#include <fmt/format.h>
#include <grpc/grpc.h>

#include "core/base/text.h"
#include "unscatter/metadata.h"

namespace unscatter::server {
namespace {

std::string draw_call_id() {
  thread_local std::mt19937_64 generator(std::random_device{}());
  return fmt::format("{:012x}", generator() >> 16U);
}

/// From gRPC's "ipv4:10.0.0.1:80" or "ipv6:%5B::1%5D:80".
std::string peer_of(const grpc::ServerContext& context) {
  std::string peer = context.peer();
  peer.erase(0, peer.starts_with("ipv") ? peer.find(':') + 1 : 0);
  for (const auto& [escaped, bracket] : {std::pair("%5B", "["), std::pair("%5D", "]")}) {
    if (const std::size_t at = peer.find(escaped); at != std::string::npos) {
      peer.replace(at, 3, bracket);
    }
  }
  return peer;
}

bool is_local(const std::string& peer) {
  return peer.starts_with("127.") || peer.starts_with("[::1]");
}

/// Returns the digest of the call's token, if the server asks for one.
std::string authorise(const Resources& resources, const grpc::ServerContext& context,
                      const std::string& peer, Needs needs) {
  const std::shared_ptr<const Secrets::Current> secrets = resources.secrets.current();
  const std::optional<Tokens>& tokens = secrets->tokens;
  if (!tokens) {
    if (needs == Needs::kOperator && !is_local(peer)) {
      throw Refusal(Code::kPermissionDenied,
                    "without --tokens, only the server's own machine may cancel calls");
    }
    return "";
  }
  const auto header = context.client_metadata().find("authorization");
  const std::string_view value =
      header == context.client_metadata().end()
          ? ""
          : std::string_view(header->second.data(), header->second.size());
  constexpr std::string_view kScheme = "bearer ";
  if (lower_case(value.substr(0, kScheme.size())) != kScheme) {
    throw Refusal(
        Code::kUnauthenticated,
        "the call bears no token; expected \"authorization: Bearer TOKEN\", as from --token-file");
  }
  std::string digest = Tokens::digest(trim(value.substr(kScheme.size())));
  const std::optional<Tokens::Grant> grant = tokens->find(digest);
  if (!grant) {
    throw Refusal(Code::kUnauthenticated, "the token is unknown or has expired");
  }
  if (needs == Needs::kOperator && !grant->is_operator) {
    throw Refusal(Code::kPermissionDenied, "the token is not an operator's");
  }
  return digest;
}

CallKind kind_of(Needs needs) {
  if (needs == Needs::kStream) {
    return CallKind::kStream;
  }
  return needs == Needs::kJob ? CallKind::kJob : CallKind::kQuery;
}

/// A machine and its token. Programs on the server's own machine are told apart by their
/// connections.
std::string client_of(const CallFacts& call) {
  return is_local(call.peer) ? call.peer
                             : call.peer.substr(0, call.peer.rfind(':')) + call.token_digest;
}

/// Keeps `facts` up to date, also if it throws.
Ending run_listed(Resources& resources, grpc::ServerContext& context, CallFacts& facts,
                  const std::function<void(Call&)>& body) {
  Scheduler::Ticket place;
  if (facts.kind != CallKind::kQuery) {
    place = facts.kind == CallKind::kStream ? resources.scheduler.admit_stream()
                                            : resources.scheduler.admit_job(client_of(facts));
  }
  const Calls::Handle call = resources.calls.open(facts, abort_of(context));
  Ending ending;
  try {
    body(*call);
  } catch (const std::exception&) {
    ending = resources.current_ending();
  }
  facts = call->facts();
  if (const std::optional<Ending> ordered = call->ending()) {
    return *ordered;
  }
  if (context.IsCancelled() && (ending.code == Code::kOk || ending.code == Code::kCancelled)) {
    // A client's own clock may end the call a moment before ours says so.
    return std::chrono::system_clock::now() + std::chrono::milliseconds(5) >= context.deadline()
               ? Ending{.code = Code::kDeadlineExceeded, .message = "the deadline passed"}
               : Ending{.code = Code::kCancelled,
                        .message = "the client cancelled, went away or sent too large a message"};
  }
  return ending;
}

void log_call(const Log& log, const CallFacts& call, const Ending& ending) {
  Log::Fields fields = {{"id", call.id},
                        {"method", call.method},
                        {"peer", call.peer},
                        {"code", name_of(ending.code)},
                        {"seconds", call.age.seconds()}};
  if (call.kind == CallKind::kStream) {
    fields.insert(fields.end(), {{"lines", call.lines}, {"late_lines", call.late_lines}});
  }
  if (!ending.message.empty() && ending.may_be_logged()) {
    fields.emplace_back("reason", ending.message);
  }
  const Log::Level failed =
      ending.code == Code::kInternal ? Log::Level::kError : Log::Level::kWarning;
  log.write(ending.code == Code::kOk ? Log::Level::kInfo : failed, "call", fields);
}

}  // namespace

Call::Abort abort_of(grpc::ServerContextBase& context) {
  // TryCancel could only say CANCELLED, on which no client would try again.
  return [core = context.c_call()](const Ending& ending) {
    grpc_call_cancel_with_status(core, static_cast<grpc_status_code>(ending.code),
                                 ending.message.c_str(), nullptr);
  };
}

grpc::Status guarded(Resources& resources, grpc::ServerContext& context, const char* method,
                     Needs needs, const std::function<void(Call&)>& body) {
  CallFacts facts{
      .id = draw_call_id(), .method = method, .kind = kind_of(needs), .peer = peer_of(context)};
  context.AddInitialMetadata(v1::kCallIdKey, facts.id);
  Ending ending;
  try {
    facts.token_digest = authorise(resources, context, facts.peer, needs);
    ending = run_listed(resources, context, facts, body);
  } catch (const std::exception&) {
    ending = resources.current_ending();
  }
  if (ending.code == Code::kResourceExhausted) {
    context.AddTrailingMetadata(v1::kRetryKey, ending.may_retry ? "1000" : "-1");
  }
  log_call(resources.log, facts, ending);
  resources.metrics.count_call(facts.method, ending.code, facts.age.seconds());
  return {static_cast<grpc::StatusCode>(ending.code), ending.message};
}

}  // namespace unscatter::server
