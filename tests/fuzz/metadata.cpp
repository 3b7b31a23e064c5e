// A file's name on the first line, then its content. What parses must survive being written and parsed again.

#include "formats/part/part.h"
#include "tests/fuzz/target.h"

void parts::fuzz(std::string_view input) {
    static const ColumnList columns({{"ms", parse_type("UInt32")},
                                     {"price", parse_type("Nullable(Float64)")},
                                     {"pair", parse_type("Tuple(a UInt8, b Tuple(String))")}});
    const std::string_view file = take_line(input);
    if (file == "checksums.txt") {
        const Checksums checksums = Checksums::parse(input);
        require(Checksums::parse(checksums.serialize()).files() == checksums.files());
        for (const FileChecksum& listed : checksums.files())
            require(listed.name.find('/') == std::string::npos && listed.name != "..");
    } else if (file == "columns.txt") {
        const ColumnList list = ColumnList::parse(input);
        require(ColumnList::parse(list.serialize()).size() == list.size());
    } else if (file == "columns_substreams.txt") {
        const Substreams streams = Substreams::parse(input);
        require(Substreams::parse(streams.serialize()).total_streams() == streams.total_streams());
    } else if (file == "serialization.json") {
        require(!SerializationInfo::parse(input, columns).serialize(columns).empty());
    } else if (file == "ttl.txt") {
        require(!TtlInfo::parse(input).serialize().empty());
    } else if (file == "default_compression_codec.txt") {
        const Compressor compressor(CodecChain::parse(input), {}, columns[0].type.get());
    } else if (const std::optional<MarkFormat> format = MarkFormat::of_file(file)) {
        const Marks marks(std::string(input), *format, format->is_compact() ? 3 : 1);
        require(marks.size() * sizeof(Position) <= marks.memory_bytes());
    } else if (const std::optional<DetachedName> name = DetachedName::parse(file)) {
        require(PartName::parse(name->part.to_string()).has_value());
    }
}
