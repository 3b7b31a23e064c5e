#pragma once

#include "lib/expr/value_text.h"

namespace parts {

/// ClickHouse's TabSeparated, CSV, JSONEachRow and Native.
enum class RowFormat : uint8_t { tsv, csv, jsonl, native };

/// Turns blocks with the same columns into bytes. Threads may share it.
class RowFormatter {
public:
    RowFormatter(const std::vector<NameAndType>& columns, RowFormat format, const ExprContext& context);

    /// Appends rows [begin, end). In Native they form one block.
    void write(const Block& block, size_t begin, size_t end, Bytes& out) const;

private:
    struct Field {
        std::string lead; ///< What precedes the value.
        TextWriter write;
    };

    RowFormat format_;
    std::vector<Field> fields_;
};

} // namespace parts
