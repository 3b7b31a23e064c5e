#pragma once

#include "formats/part/part_writer.h"
#include "lib/index/kinds/text/dictionary.h"
#include "lib/index/kinds/text/token_runs.h"

namespace parts {

/// Writes the header, the dictionary and the postings of an index, with their marks. `stream` is the header's name.
void write_text_files(const TokenRuns& runs, const TextLayout& layout, const std::string& stream, PartFiles& files);

} // namespace parts
