#pragma once

#include "formats/part/part.h"
#include "lib/schema/definition.h"

namespace parts {

enum class CodecSearch : uint8_t {
    declared, ///< Only the columns with a CODEC clause, which opens far fewer files.
    all,      ///< Also those that may have lost one.
};

/// The columns that the part certainly stores in other codecs than the table now declares: MODIFY COLUMN ... CODEC
/// rewrites nothing. A changed level leaves no trace in the blocks, and is not seen.
std::vector<std::string> columns_in_old_codec(const Part& part, const TableDefinition& table, CodecSearch search);

} // namespace parts
