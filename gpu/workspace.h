#pragma once

#include <memory>

#include "core/ordinates/workspace.h"

namespace unscatter::gpu {

std::unique_ptr<ordinates::Workspace> make_workspace();

}  // namespace unscatter::gpu
