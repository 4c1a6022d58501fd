#pragma once

#include "unscatter/v1/lines.pb.h"

namespace unscatter::cli {

/// Tells the user of a white that is clipped, saturated or faint in the fit's window. The
/// references are float32 and BIL.
void advise_on_white(const v1::References& references, const v1::StreamOpened& stream);

}  // namespace unscatter::cli
