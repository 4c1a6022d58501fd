#pragma once

#include <string>
#include <string_view>

namespace unscatter::figures {

/// Text that stays text between tags and inside quoted attributes.
std::string html_text(std::string_view text);

/// A `data:` address that holds these bytes.
std::string data_address(std::string_view media_type, std::string_view bytes);

}  // namespace unscatter::figures
