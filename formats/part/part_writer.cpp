#include "formats/codec/block_writer.h"
#include "formats/part/part_writers.h"

namespace parts {
namespace {

constexpr size_t metadata_block_bytes = 65536;
constexpr size_t compact_blocks_in_memory = 8 << 20;

} // namespace

std::string PartFiles::stem_of(const std::string& stream) const {
    return stream.size() > layout_.max_stream_name ? hashed_stream_name(stream) : stream;
}

std::string PartFiles::index_stem_of(const std::string& stream) const {
    return layout_.versions.propagate || stream.size() > longest_unhashed_name ? stem_of(stream) : stream;
}

void PartFiles::list(FileChecksum file) {
    const std::lock_guard lock(mutex_);
    files_.push_back(std::move(file));
}

void PartFiles::add(const std::string& name, std::string_view content) {
    write_file(directory_ + "/" + name, content);
    list({.name = name, .size = content.size(), .hash = file_hash(content)});
}

void PartFiles::add_compressed(const std::string& name, std::string_view content, const CodecChain& codec) {
    const std::string stored = compress_all(Compressor(codec, codec, nullptr), content, metadata_block_bytes);
    write_file(directory_ + "/" + name, stored);
    list({name, stored.size(), file_hash(stored), true, content.size(), file_hash(content)});
}

void PartFiles::add_marks(const std::string& stem, std::string_view records) {
    if (layout_.marks.compressed)
        add_compressed(stem + layout_.marks.extension(), records, layout_.marks_codec);
    else
        add(stem + layout_.marks.extension(), records);
}

void PartFiles::add_stream(const std::string& stem, std::string_view extension, StreamWriter& stream,
                           std::span<const uint64_t> rows) {
    const StreamWriter::Written written = stream.finish();
    list({stem + std::string(extension), written.size, written.hash, true, written.plain_size, written.plain_hash});
    Bytes records;
    for (size_t i = 0; i < written.marks.size(); ++i) {
        put(records, written.marks[i]);
        if (layout_.marks.has_row_counts())
            put(records, rows[i]);
    }
    add_marks(stem, view(records));
}

Checksums PartFiles::checksums() const {
    const std::lock_guard lock(mutex_);
    return Checksums(files_);
}

Checksums PartFiles::finish() const {
    Checksums all = checksums();
    write_file(directory_ + "/checksums.txt", all.serialize());
    return all;
}

PartWriter::PartWriter(PartFiles& files, std::vector<OutputColumn> columns)
    : state_(new PartWriterState{.files = files,
                                 .columns = std::move(columns),
                                 .compact_blocks = {files.directory() + "/data.spill", compact_blocks_in_memory}}) {
    state_->substreams.resize(state_->columns.size());
    state_->pieces.resize(state_->columns.size());
}

PartWriter::~PartWriter() = default;

const PartLayout& PartWriter::layout() const {
    return state_->files.layout();
}

const std::vector<OutputColumn>& PartWriter::columns() const {
    return state_->columns;
}

std::unique_ptr<ColumnWriter> PartWriter::open_column(size_t column, DynamicStructures* structures,
                                                      PathGroup path_group) {
    if (layout().marks.is_compact())
        return open_compact_writer(*state_, column, structures);
    return open_wide_writer(*state_, column, structures, path_group);
}

Part PartWriter::finish(std::vector<uint64_t> granule_starts, std::optional<std::string_view> primary_index) {
    PartFiles& files = state_->files;
    if (layout().marks.is_compact())
        assemble_compact(*state_, granule_starts);

    Part part{.directory = files.directory(), .rows = granule_starts.back(), .mark_format = layout().marks};
    part.has_final_mark = part.rows != 0 && layout().marks.has_row_counts();
    part.granule_starts = std::move(granule_starts);
    std::vector<NameAndType> names;
    auto substreams = std::make_shared<Substreams>();
    for (size_t i = 0; i < columns().size(); ++i) {
        names.push_back({columns()[i].name, columns()[i].type});
        substreams->add(columns()[i].name, std::move(state_->substreams[i]));
        part.serialization.columns.push_back(columns()[i].form);
    }
    part.columns = std::make_shared<const ColumnList>(std::move(names));
    part.serialization.versions = layout().versions;

    const auto write_unlisted = [&](const char* name, std::string_view text) { write_file(part.path_of(name), text); };
    write_unlisted("columns.txt", part.columns->serialize());
    write_unlisted("default_compression_codec.txt", layout().default_codec.to_string());
    if (const auto& version = layout().metadata_version)
        write_unlisted("metadata_version.txt", *version);
    if (layout().lists_substreams) {
        write_unlisted("columns_substreams.txt", substreams->serialize());
        part.substreams = substreams;
    }
    if (const auto& version = layout().serialization_file) {
        part.serialization.file_version = *version;
        files.add("serialization.json", part.serialization.serialize(*part.columns));
    }
    files.add("count.txt", std::to_string(part.rows));
    if (primary_index && layout().compressed_index)
        files.add_compressed("primary.cidx", *primary_index, layout().index_codec);
    else if (primary_index)
        files.add("primary.idx", *primary_index);
    part.checksums = files.checksums();
    return part;
}

} // namespace parts
