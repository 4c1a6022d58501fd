// The commands of `unscatter droplet`.
#pragma once

#include "cli/common/command.h"

namespace unscatter::cli {

std::unique_ptr<Command> droplet_optics_command();
std::unique_ptr<Command> droplet_movie_command();
std::unique_ptr<Command> droplet_fit_command();
std::unique_ptr<Command> droplet_phantom_command();

}  // namespace unscatter::cli
