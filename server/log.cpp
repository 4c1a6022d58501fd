#include "server/log.h"

#include <array>

#include <spdlog/logger.h>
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
    std::string quoted = json_string(text);
    const bool plain =
        quoted.size() == text.size() + 2 && text.find_first_of(" =") == std::string::npos;
    return format == LogFormat::kText && plain && !text.empty() ? text : quoted;
  }
};

}  // namespace

Log::Log(std::ostream* stream, LogFormat format) : format_(format) {
  if (stream != nullptr) {
    logger_ = std::make_shared<spdlog::logger>(
        "", std::make_shared<spdlog::sinks::ostream_sink_mt>(*stream, /*force_flush=*/true));
    logger_->set_pattern(format == LogFormat::kJson
                             ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","event":%v})"
                             : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                         spdlog::pattern_time_type::utc);
  }
}

void Log::write(Level level, std::string_view event, const Fields& fields) const {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  if (!logger_) {
    return;
  }
  const Spelling spell{format_};
  std::string line = spell(std::string(event));
  for (const auto& [name, value] : fields) {
    line += format_ == LogFormat::kJson ? fmt::format(",\"{}\":", name) : fmt::format(" {}=", name);
    line += std::visit(spell, value);
  }
  logger_->log(kLevels[static_cast<std::size_t>(level)], spdlog::string_view_t(line));
}

}  // namespace unscatter::server
