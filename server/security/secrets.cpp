#include "server/security/secrets.h"

#include <ctime>
#include <fstream>

#include <fmt/chrono.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "core/base/check.h"

namespace unscatter::server {
namespace {

enum File : std::uint8_t { kCertificate, kKey, kClientCa, kTokens };

std::optional<std::string> small_file(const std::string& path) {
  constexpr std::streamsize kLargest = 1 << 20;
  std::ifstream stream(path, std::ios::binary);
  std::string bytes(stream ? kLargest : 0, 0);
  stream.read(bytes.data(), kLargest);
  return stream.eof() ? std::optional(bytes.substr(0, stream.gcount())) : std::nullopt;
}

const std::string& readable(const std::optional<std::string>& contents, const std::string& path) {
  if (!contents) {
    throw InvalidInput(fmt::format("cannot read {}; expected a readable file of under 1 MB", path));
  }
  return *contents;
}

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

auto source_of(const std::string& text) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
}

int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*user*/) {
  return 0;
}

std::vector<Certificate> certificates_in(const std::string& text, const std::string& path) {
  const auto source = source_of(text);
  std::vector<Certificate> all;
  while (X509* next = PEM_read_bio_X509(source.get(), nullptr, no_password, nullptr)) {
    all.emplace_back(next, X509_free);
  }
  const bool ends_well = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (all.empty() || !ends_well) {
    throw InvalidInput(fmt::format("{} holds {} in PEM", path,
                                   ends_well ? "no certificate" : "a broken certificate"));
  }
  return all;
}

/// As gRPC will, which would only log why it cannot.
void try_out(const std::vector<Certificate>& chain, const std::string& key, const Security& files) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> secret(
      PEM_read_bio_PrivateKey(source_of(key).get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> trial(SSL_CTX_new(TLS_server_method()),
                                                                SSL_CTX_free);
  bool usable = SSL_CTX_use_certificate(trial.get(), chain[0].get()) == 1;
  for (std::size_t i = 1; i < chain.size(); ++i) {
    usable = usable && SSL_CTX_add1_chain_cert(trial.get(), chain[i].get()) == 1;
  }
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  const bool matches = secret && X509_check_private_key(chain[0].get(), secret.get()) == 1;
  ERR_clear_error();
  if (!secret) {
    throw InvalidInput(fmt::format("{} holds no unencrypted private key in PEM", files.key));
  }
  if (!usable) {
    throw InvalidInput(fmt::format("OpenSSL refuses {}: {}", files.certificate,
                                   reason != nullptr ? reason : "it gives no reason"));
  }
  if (!matches) {
    throw InvalidInput(fmt::format("{} is not the key of {}", files.key, files.certificate));
  }
}

std::time_t unix_time(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return timegm(&parts);
}

}  // namespace

Secrets::Secrets(Security files) : files_(std::move(files)), judged_(read()), seen_(judged_) {
  Current secrets;
  take_tls(judged_, secrets);
  take_tokens(judged_, secrets);
  if (secrets.tokens && secrets.tokens->size() == 0) {
    throw InvalidInput(fmt::format("{} holds no token; expected one on each line", files_.tokens));
  }
  current_ = std::make_shared<const Current>(std::move(secrets));
}

Secrets::Contents Secrets::read() const {
  return {small_file(files_.certificate), small_file(files_.key), small_file(files_.client_ca),
          small_file(files_.tokens)};
}

void Secrets::take_tls(const Contents& contents, Current& secrets) const {
  if (files_.certificate.empty()) {
    return;
  }
  const std::string& chain = readable(contents[kCertificate], files_.certificate);
  const std::string& key = readable(contents[kKey], files_.key);
  const std::string authority =
      files_.client_ca.empty() ? "" : readable(contents[kClientCa], files_.client_ca);
  const std::vector<Certificate> own = certificates_in(chain, files_.certificate);
  try_out(own, key, files_);
  if (!files_.client_ca.empty()) {
    certificates_in(authority, files_.client_ca);
  }
  const std::time_t expiry = unix_time(X509_get0_notAfter(own[0].get()));
  if (expiry < std::time(nullptr)) {
    throw InvalidInput(fmt::format("{} expired on {:%F}", files_.certificate, fmt::gmtime(expiry)));
  }
  secrets.certificate = chain;
  secrets.key = key;
  secrets.client_ca = authority;
  secrets.certificate_expiry = static_cast<double>(expiry);
}

void Secrets::take_tokens(const Contents& contents, Current& secrets) const {
  if (!files_.tokens.empty()) {
    const Tokens& tokens = secrets.tokens.emplace(contents[kTokens].value_or(""));
    readable(contents[kTokens], files_.tokens);
    if (!tokens.fault().empty()) {
      throw InvalidInput(fmt::format("{}: {}", files_.tokens, tokens.fault()));
    }
  }
}

std::shared_ptr<const Secrets::Current> Secrets::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

bool Secrets::files_are_good() const {
  const std::scoped_lock lock(mutex_);
  return files_are_good_;
}

void Secrets::reload(const Log& log) {
  const Contents now = read();
  if (std::exchange(seen_, now) != now || now == judged_) {
    return;
  }
  judged_ = now;
  Current secrets = *current();
  bool good = true;
  // Each by itself, so that a bad certificate cannot keep a token from being revoked.
  for (const auto take : {&Secrets::take_tls, &Secrets::take_tokens}) {
    try {
      (this->*take)(now, secrets);
    } catch (const InvalidInput& error) {
      log.write(Log::Level::kError, "reload_failed", {{"reason", error.what()}});
      good = false;
    }
  }
  {
    const std::scoped_lock lock(mutex_);
    current_ = std::make_shared<const Current>(std::move(secrets));
    files_are_good_ = good;
  }
  if (good) {
    log.write(Log::Level::kInfo, "reloaded");
  }
}

}  // namespace unscatter::server
