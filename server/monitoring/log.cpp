#include "server/monitoring/log.h"

#include <array>

#include <spdlog/async.h>
#include <spdlog/sinks/ostream_sink.h>

namespace unscatter::server {
namespace {

/// As a JSON string of printable ASCII, which cannot end its line.
std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') {
      result += '\\';
    }
    result += letter < ' ' || letter > '~' ? fmt::format("\\u{:04x}", letter)
                                           : std::string(1, static_cast<char>(letter));
  }
  return result + '"';
}

struct Spelling {
  LogFormat format;

  std::string operator()(std::uint64_t count) const { return std::to_string(count); }
  std::string operator()(double number) const { return fmt::format("{:.6g}", number); }
  std::string operator()(const std::string& text) const {
    const std::string quoted = json_string(text);
    const bool plain =
        quoted.size() == text.size() + 2 && text.find_first_of(" =") == std::string::npos;
    return format == LogFormat::kText && plain && !text.empty() ? text : quoted;
  }
};

}  // namespace

struct Log::Writer {
  static constexpr std::size_t kMostWaiting = 4096;

  explicit Writer(std::ostream& stream)
      : logger(std::make_shared<spdlog::async_logger>(
            "", std::make_shared<spdlog::sinks::ostream_sink_mt>(stream, /*force_flush=*/true),
            thread, spdlog::async_overflow_policy::overrun_oldest)) {}

  std::shared_ptr<spdlog::details::thread_pool> thread =
      std::make_shared<spdlog::details::thread_pool>(kMostWaiting, 1);
  std::shared_ptr<spdlog::logger> logger;
};

Log::Log(std::ostream* stream, LogFormat format) : format_(format) {
  if (stream != nullptr) {
    writer_ = std::make_shared<Writer>(*stream);
    writer_->logger->set_pattern(format == LogFormat::kJson
                                     ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","event":%v})"
                                     : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                                 spdlog::pattern_time_type::utc);
  }
}

void Log::write(Level level, std::string_view event, const Fields& fields) const {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  if (!writer_) {
    return;
  }
  const Spelling spell{format_};
  std::string line = spell(std::string(event));
  for (const auto& [name, value] : fields) {
    line += format_ == LogFormat::kJson ? fmt::format(",\"{}\":", name) : fmt::format(" {}=", name);
    line += std::visit(spell, value);
  }
  writer_->logger->log(kLevels[static_cast<std::size_t>(level)], spdlog::string_view_t(line));
}

}  // namespace unscatter::server
