// What the calls that stream both ways share.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include <grpcpp/support/sync_stream.h>

#include "client/link.h"
#include "unscatter/samples.h"

namespace unscatter::client {

/// Fills a v1::Line or a v1::Frame. One that is used again keeps its buffer.
template <class Message>
void fill(Message& message, std::uint64_t index, std::int64_t capture_time_ns,
          std::span<const std::byte> samples) {
  message.set_index(index);
  message.set_capture_time_ns(capture_time_ns);
  message.mutable_data()->resize(samples.size());
  v1::copy_samples(samples, message.mutable_data()->data());
}

/// A stream that has answered its setup. One thread may write while another reads, and destroying
/// it cancels it.
template <class Request, class Response>
class Duplex {
 public:
  using Stream = std::unique_ptr<grpc::ClientReaderWriter<Request, Response>>;

  /// On the first server that takes the setup.
  template <class Stub, class Setup>
  static std::unique_ptr<Duplex> open(const std::shared_ptr<const Link>& link,
                                      Stream (Stub::*method)(grpc::ClientContext*),
                                      const Setup& setup, Deadline deadline = Deadline::max()) {
    Request request;
    *request.mutable_setup() = setup;
    std::unique_ptr<Duplex> call;
    link->on_any_server([&](const Channel& channel) {
      call = std::make_unique<Duplex>(link, channel, method, request, deadline);
    });
    return call;
  }

  template <class Stub>
  Duplex(std::shared_ptr<const Link> link, const Channel& channel,
         Stream (Stub::*method)(grpc::ClientContext*), const Request& setup, Deadline deadline)
      : wire_(std::move(link), channel, method, deadline) {
    write(setup);
    if (!read(first_) || !first_.has_opened()) {
      throw Error(Error::Kind::kOther, wire_.link->name() + " did not answer the setup");
    }
    id_ = call_id_of(wire_.context);
  }

  [[nodiscard]] const auto& opened() const { return first_.opened(); }
  [[nodiscard]] const std::string& id() const { return id_; }

  bool write(const Request& request) { return !closed_ && wire_.stream->Write(request); }

  void close() {
    if (!std::exchange(closed_, true)) {
      wire_.stream->WritesDone();
    }
  }

  void cancel() {
    gave_up_ = true;
    wire_.context.TryCancel();
  }

  /// False at the stream's good end.
  bool read(Response& response) {
    if (!wire_.status && wire_.stream->Read(&response)) {
      return true;
    }
    if (!wire_.status) {
      wire_.status = wire_.stream->Finish();
    }
    wire_.link->check(*wire_.status, wire_.context, gave_up_);
    return false;
  }

 private:
  /// A member, so that the call is finished even if the constructor throws.
  struct Wire {
    template <class Stub>
    Wire(std::shared_ptr<const Link> to, const Channel& channel,
         Stream (Stub::*method)(grpc::ClientContext*), Deadline deadline)
        : link(std::move(to)) {
      link->prepare(context, deadline);
      stream = (Stub(channel).*method)(&context);
    }
    Wire(const Wire&) = delete;
    Wire& operator=(const Wire&) = delete;
    ~Wire() {
      if (!status) {
        context.TryCancel();
        stream->Finish();
      }
    }

    std::shared_ptr<const Link> link;
    grpc::ClientContext context;
    Stream stream;
    std::optional<grpc::Status> status;  ///< The reader's.
  };

  Wire wire_;
  Response first_;
  std::string id_;
  bool closed_ = false;  ///< The writer's.
  std::atomic<bool> gave_up_ = false;
};

}  // namespace unscatter::client
