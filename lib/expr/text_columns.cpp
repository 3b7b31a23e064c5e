#include "lib/expr/text_columns.h"

namespace parts {

Column join_texts(std::span<const TextField> fields, std::string_view tail, size_t rows) {
    struct Source {
        size_t lead_bytes;
        const char* data;
        const uint64_t* offsets;
    };
    std::vector<Source> sources;
    Bytes fixed(0);
    size_t value_bytes = 0;
    for (const auto& [lead, texts] : fields) {
        put_bytes(fixed, lead);
        sources.push_back({lead.size(), texts.data.data(), texts.offsets.data()});
        value_bytes += texts.data.size();
    }
    put_bytes(fixed, tail);
    return write_texts(rows, value_bytes + rows * fixed.size(), [&](size_t row, char* at) {
        const char* lead = fixed.data();
        for (const Source& source : sources) {
            const size_t lead_bytes = source.lead_bytes;
            const char* value = source.data + source.offsets[row];
            const size_t size = source.offsets[row + 1] - source.offsets[row];
            if (lead_bytes == 1)
                *at++ = *lead;
            else
                at = copy_padded(at, lead, lead_bytes);
            lead += lead_bytes;
            at = copy_padded(at, value, size);
        }
        return copy_padded(at, lead, tail.size());
    });
}

} // namespace parts
