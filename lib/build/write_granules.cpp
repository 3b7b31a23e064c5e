#include "lib/build/write_granules.h"

namespace parts {

void write_granules(ColumnWriter& writer, const Column& values, const uint32_t* order, size_t rows,
                    std::span<const uint32_t> granule_starts) {
    for (size_t begin = 0; begin < rows;) {
        if (!granule_starts.empty() && granule_starts.front() == begin) {
            writer.start_granule();
            granule_starts = granule_starts.subspan(1);
        }
        const size_t end = granule_starts.empty() ? rows : granule_starts.front();
        if (order == nullptr)
            writer.write(values, begin, end);
        else
            writer.write_rows(values, {order + begin, end - begin});
        begin = end;
    }
}

} // namespace parts
