#pragma once

#include <string>

#include "cli/command.h"

namespace pqshake::cli {

/// Prints generated text, or with `--json` an object that holds it.
ExitStatus print_text(const Arguments& arguments, const std::string& text);

}  // namespace pqshake::cli
