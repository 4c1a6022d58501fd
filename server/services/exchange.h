// How a call's messages are read and written, for each shape of RPC.
#pragma once

#include <grpcpp/support/sync_stream.h>

#include "core/base/parallel.h"
#include "server/runtime/guard.h"
#include "server/runtime/job_call.h"
#include "server/runtime/requests.h"

namespace unscatter::server {

/// A call's side of its stream of messages, and the host memory that it has claimed.
class Exchange {
 public:
  Exchange(Resources& resources, const grpc::ServerContext& context, Call& call)
      : resources_(&resources), context_(&context), call_(&call) {}

  [[nodiscard]] JobCall job() {
    return {.call = call_,
            .cancelled = [this] { return context_->IsCancelled() || call_->ending(); },
            .claim_host_memory = [this](std::uint64_t bytes) { claim(bytes); }};
  }

  /// False at the stream's end. The largest request's memory stays claimed.
  template <class Stream, class Request>
  bool read(Stream& stream, Request& request) {
    const auto claim_more = [&](std::uint64_t bytes) {
      if (bytes > request_bytes_ + kMebibyte) {
        claim(bytes - request_bytes_);
        request_bytes_ = bytes;
      }
    };
    return read_request(stream, resources_->limits.max_message_mib * kMebibyte, claim_more,
                        request);
  }

  /// The same for a job, which is idle meanwhile.
  template <class Stream, class Request>
  bool wait_for(Stream& stream, Request& request) {
    call_->set_receiving(true);
    const bool came = read(stream, request);
    call_->set_receiving(false);
    return came;
  }

  template <class Request, class Stream>
  Request only_request(Stream& stream) {
    Request request;
    if (!wait_for(stream, request)) {
      throw Cancelled();
    }
    return request;
  }

  template <class Stream, class Message>
  void write(Stream& stream, const Message& message) {
    call_->set_sending(true);
    stream.Write(message);
    call_->set_sending(false);
  }

 private:
  void claim(std::uint64_t bytes) {
    memory_.push_back(resources_->scheduler.admit_host_memory(bytes));
  }

  Resources* resources_;
  const grpc::ServerContext* context_;
  Call* call_;
  std::vector<Scheduler::Ticket> memory_;
  std::uint64_t request_bytes_ = 0;
};

/// A camera's call. `more` goes to the session's constructor.
template <class Session, class Request, class Response>
grpc::Status feed(const char* method, Resources& resources, grpc::ServerContext& context,
                  grpc::ServerReaderWriter<Response, Request>& stream, auto... more) {
  return guarded(resources, context, method, Needs::kStream, [&](Call& call) {
    Exchange exchange(resources, context, call);
    // A write fails only once the client has gone, and then the next read fails too.
    Session session(
        resources, exchange.job(),
        [&](const Response& reply) {
          exchange.write(stream, reply);
          call.count_answer();
        },
        more...);
    bool dropped = false;
    for (Request request; exchange.read(stream, request);) {
      if (call.accept_request()) {
        session.handle(request);
      } else {
        dropped = true;
      }
    }
    if (dropped) {
      throw Refusal(Calls::stopping());
    }
  });
}

/// A job's call, whose planning takes turns on the host.
inline grpc::Status as_job(const char* method, Resources& resources, grpc::ServerContext& context,
                           const std::function<void(Exchange&)>& body) {
  return guarded(resources, context, method, Needs::kJob, [&](Call& call) {
    Exchange exchange(resources, context, call);
    const std::function<bool()> cancelled = exchange.job().cancelled;
    const BatchPreparation preparation(
        [&](const std::function<void()>& work) {
          resources.scheduler.take_host_turn(work, cancelled);
        },
        cancelled);
    body(exchange);
  });
}

// Unary calls are served as streams, so that their requests are read only after the guard.
template <class Request, class Response>
using Unary = grpc::ServerUnaryStreamer<Request, Response>;
template <class Request, class Update>
using Reporting = grpc::ServerSplitStreamer<Request, Update>;

/// `job` is a function like `simulate`.
template <class Request, class Response>
grpc::Status answer(const char* method, Resources& resources, grpc::ServerContext& context,
                    Response (*job)(Resources&, const Request&, const JobCall&),
                    Unary<Request, Response>& stream) {
  return as_job(method, resources, context, [&](Exchange& exchange) {
    const Response response =
        job(resources, exchange.only_request<Request>(stream), exchange.job());
    exchange.write(stream, response);
  });
}

/// Its twin, which streams progress.
template <class Request, class Response, class Update>
grpc::Status answer(const char* method, Resources& resources, grpc::ServerContext& context,
                    Response (*job)(Resources&, const Request&, const JobCall&),
                    Reporting<Request, Update>& stream) {
  return as_job(method, resources, context, [&](Exchange& exchange) {
    JobCall reporting = exchange.job();
    reporting.report = [&](const Progress& progress) {
      Update update;
      *update.mutable_progress() = wire::to_wire(progress);
      exchange.write(stream, update);
    };
    Update last;
    *last.mutable_response() = job(resources, exchange.only_request<Request>(stream), reporting);
    exchange.write(stream, last);
  });
}

}  // namespace unscatter::server
