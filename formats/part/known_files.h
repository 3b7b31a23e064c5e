#pragma once

#include "formats/part/part.h"

namespace parts {

/// Whether a file is kept outside checksums.txt, and yet belongs in every copy of its part.
bool is_unlisted_content(std::string_view file);
bool is_known_file(std::string_view name);
/// The files that checksums.txt lists and that are of no kind known here. A newer server wrote them on purpose.
std::vector<std::string> unknown_files(const Part& part);
/// Refuses a part with such a file: it may change what the other files mean, and a new part would lack it.
void require_known_files(const Part& part);

} // namespace parts
