#pragma once
// The keys of gRPC metadata that the server sends.

namespace unscatter::v1 {

/// Among every call's initial metadata: its id in the server's log and status.
inline constexpr const char* kCallIdKey = "unscatter-call-id";

/// After RESOURCE_EXHAUSTED: the milliseconds to wait before trying again, or -1 for never. gRPC's
/// own retries obey it.
inline constexpr const char* kRetryKey = "grpc-retry-pushback-ms";

}  // namespace unscatter::v1
