#pragma once

#include "formats/part/part.h"

namespace parts {

/// The files that checksums.txt lists and that are of no kind known here. A newer server wrote them on purpose.
std::vector<std::string> unknown_files(const Part& part);
/// Refuses a part with such a file: it may change what the other files mean, and a new part would lack it.
void require_known_files(const Part& part);

} // namespace parts
