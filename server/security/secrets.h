#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/monitoring/log.h"
#include "server/security/tokens.h"

namespace unscatter::server {

/// The contents of a Security's files, checked. Thread-safe.
class Secrets {
 public:
  /// Throws InvalidInput that names the file and the fault.
  explicit Secrets(Security files);

  struct Current {
    std::string certificate;  ///< These three in PEM.
    std::string key;
    std::string client_ca;
    double certificate_expiry = 0;  ///< In Unix time, or 0 without TLS.
    std::optional<Tokens> tokens;
  };
  [[nodiscard]] std::shared_ptr<const Current> current() const;

  /// For one thread. Takes up files that have changed, once two calls in a row find them the same,
  /// so that none is taken half written. Faults are logged. The last good certificate then stays,
  /// but only the tokens that are valid now grant access.
  void reload(const Log& log);
  [[nodiscard]] bool files_are_good() const;

 private:
  using Contents = std::array<std::optional<std::string>, 4>;

  [[nodiscard]] Contents read() const;
  void take_tls(const Contents& contents, Current& secrets) const;
  void take_tokens(const Contents& contents, Current& secrets) const;

  Security files_;
  Contents judged_;
  Contents seen_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Current> current_;
  bool files_are_good_ = true;
};

}  // namespace unscatter::server
