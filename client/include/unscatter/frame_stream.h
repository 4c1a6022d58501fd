#pragma once

#include "unscatter/line_stream.h"
#include "unscatter/v1/droplets.pb.h"

namespace unscatter::client {

template <class Request, class Response>
class Duplex;

/// The stream of a droplet's camera, from Client::open_frames. Its methods and its rules for
/// threads are those of a LineStream.
class FrameStream {
 public:
  FrameStream(FrameStream&&) noexcept;
  FrameStream& operator=(FrameStream&&) noexcept;
  ~FrameStream();

  [[nodiscard]] const v1::FramesOpened& opened() const;
  [[nodiscard]] const std::string& call_id() const;

  bool send(std::uint64_t index, std::span<const std::byte> frame,
            std::int64_t capture_time_ns = now_ns());
  void close();
  void cancel();
  std::optional<v1::FrameResult> receive();

 private:
  friend class Client;
  FrameStream(const std::shared_ptr<const Link>& link, const v1::FrameSetup& setup);

  std::unique_ptr<Duplex<v1::SizeFramesRequest, v1::SizeFramesResponse>> call_;
  v1::SizeFramesRequest request_;  ///< Keeps its buffer.
};

}  // namespace unscatter::client
