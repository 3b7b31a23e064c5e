#include "lib/scan/read_marks.h"

#include "lib/rows/source/part_rows.h"

namespace parts {

void read_marks(const Part& part, const TableDefinition& table, const MarkRanges& ranges,
                const std::vector<std::string>& columns, const std::function<void(const Block&)>& sink) {
    constexpr uint64_t batch_rows = 8192;
    PartRows rows(part, &table, columns, DeletedRows::drop);
    for (const MarkRange& range : ranges) {
        rows.seek(range.begin);
        for (const uint64_t end = part.granule_starts[range.end]; rows.position() < end;)
            sink(rows.read(std::min(batch_rows, end - rows.position())));
    }
    part.drop_cache();
}

} // namespace parts
