#include "formats/part/part_readers.h"

#include <fmt/core.h>

#include <map>
#include <stdexcept>

// Must agree with ClickHouse's MergeTreeReaderWide.

namespace parts {
namespace {

/// Where the streams of one column are to go next.
struct WideReadPlace {
    uint64_t epoch = 0; ///< Changes with every move, which each stream follows when it is next used.
    size_t granule = 0;
    bool in_prefix = true;
    bool hashes_content = false;
};

class WideInputStream final : public Stream {
public:
    WideInputStream(const Part& part, StreamName name, const WideReadPlace& place)
        : part_(part), name_(std::move(name)), place_(place) {}

    ByteReader& in() override {
        if (!reader_)
            open();
        if (epoch_ != place_.epoch)
            reader_->seek(place_.in_prefix ? Position{} : mark(place_.granule));
        epoch_ = place_.epoch;
        has_rows_ |= !place_.in_prefix;
        return *reader_;
    }

    Bytes& out() override { throw std::logic_error("a stream that is being read cannot be written"); }

    void verify_mark(size_t granule) {
        if (follows_rows() && !reader_->stands_at(mark(granule)))
            throw Error::damaged(fmt::format("mark {} does not point at the start of its granule", granule))
                .in(part_.path_of(stem_ + part_.mark_format.extension()));
    }

    void verify_end() {
        if (!reader_ || epoch_ != place_.epoch)
            return;
        if (follows_rows() && !reader_->at_end())
            throw reader_->damaged(fmt::format("the stream holds more than the part's {} rows", part_.rows));
        while (!reader_->at_end())
            reader_->advance(reader_->buffered().size());
        const std::optional<Hash128> hash = reader_->whole_hash();
        if (hash && part_.has_hashes && *hash != part_.checksums.find(file())->hash)
            throw Error::damaged("the file does not match its hash in checksums.txt").in(part_.path_of(file()));
    }

    [[nodiscard]] bool is_verified() const {
        const FileHasher* content = reader_ ? reader_->whole_content() : nullptr;
        if (content == nullptr)
            return false;
        const FileChecksum& listed = *part_.checksums.find(file());
        return reader_->whole_hash() == listed.hash &&
               (!listed.is_compressed ||
                (content->size() == listed.uncompressed_size && content->hash() == listed.uncompressed_hash));
    }

    [[nodiscard]] bool is_open() const { return reader_ != nullptr; }
    [[nodiscard]] std::string file() const { return stem_ + ".bin"; }

private:
    /// A dictionary is read long before its last row, and a prefix before the first.
    /// The list of pieces of shared JSON data has pieces without rows, which are passed only on the way to others.
    [[nodiscard]] bool follows_rows() const {
        return has_rows_ && epoch_ == place_.epoch && !name_.name.ends_with(".dict") &&
               !name_.name.ends_with(".structure");
    }

    void open() {
        const std::optional<std::string> stem = part_.find_stream(name_);
        if (!stem)
            throw Error::damaged("columns.txt needs this file, but checksums.txt does not list it")
                .in(part_.path_of(name_.name + ".bin"));
        stem_ = *stem;
        const FileRange range = part_.open(file());
        if (const uint64_t size = range.file->size(); size != range.end)
            throw Error::damaged(fmt::format("the file has {} bytes, but checksums.txt says {}", size, range.end))
                .in(part_.path_of(file()));
        reader_ = std::make_unique<BlockReader>(range.file, range.begin, range.end);
        place_.hashes_content ? reader_->hash_content() : reader_->hash_stored_bytes();
        reader_->read_ahead();
    }

    Position mark(size_t granule) {
        if (!marks_)
            marks_ = part_.read_marks(stem_);
        if (granule >= marks_->size())
            throw Error::damaged("the file has fewer marks than the part has granules")
                .in(part_.path_of(stem_ + part_.mark_format.extension()));
        return marks_->position(granule);
    }

    const Part& part_;
    StreamName name_;
    const WideReadPlace& place_;
    std::string stem_;
    uint64_t epoch_ = 0;
    bool has_rows_ = false;
    std::unique_ptr<BlockReader> reader_;
    std::optional<Marks> marks_;
};

class WideColumnReader final : public ColumnReader, public Streams {
public:
    WideColumnReader(const Part& part, size_t column) : part_(part), column_(column) {}

    Stream& get(const StreamName& name) override {
        return streams_.try_emplace(name.name, part_, name, place_).first->second;
    }
    [[nodiscard]] bool has(const StreamName& name) const override { return part_.find_stream(name).has_value(); }

    [[nodiscard]] bool is_empty(const StreamName& name) const override {
        const std::optional<std::string> stem = part_.find_stream(name);
        return stem && part_.has_hashes && part_.checksums.find(*stem + ".bin")->size == 0;
    }

    /// `wanted` is the type that all reads will have.
    void start(TypePtr wanted) {
        if (!place_.in_prefix)
            ++place_.epoch;
        place_.in_prefix = true;
        serialization_ = stored_serialization(part_, column_, *this);
        wanted_ = std::move(wanted);
        if (wanted_ && wanted_->layout != (*part_.columns)[column_].type->layout)
            serialization_->narrow_to(*wanted_);
        serialization_->read_prefix();
        place_.in_prefix = false;
        // The first granule follows the prefix, so a plain read from the start needs no marks.
        if (place_.granule != 0)
            ++place_.epoch;
    }

    void read(size_t rows, Column& out) override try {
        if (rows == 0)
            return;
        if (!serialization_)
            start(out.type);
        serialization_->read(rows, out);
    } catch (const Error& error) {
        throw error.in(part_.path_of(streams_.empty() ? "columns.txt" : streams_.begin()->first + ".bin"));
    }

    std::optional<FlatStreams> flat_streams() override {
        return serialization_ ? serialization_->flat_streams() : std::nullopt;
    }

    void seek(size_t granule) override {
        serialization_.reset();
        place_ = {.epoch = place_.epoch + 1, .granule = granule};
    }

    void verify_marks(size_t granule) override {
        for (auto& [name, stream] : streams_)
            stream.verify_mark(granule);
    }

    void verify_end() override {
        for (auto& [name, stream] : streams_)
            stream.verify_end();
    }

    [[nodiscard]] std::vector<std::string> files() const override {
        std::vector<std::string> opened;
        for (const auto& [name, stream] : streams_)
            if (stream.is_open())
                opened.push_back(stream.file());
        return opened;
    }

    void hash_content() override { place_.hashes_content = true; }

    [[nodiscard]] std::vector<std::string> verified_files() const override {
        std::vector<std::string> verified;
        for (const auto& [name, stream] : streams_)
            if (stream.is_verified())
                verified.push_back(stream.file());
        return verified;
    }

private:
    const Part& part_;
    size_t column_;
    WideReadPlace place_;
    std::map<std::string, WideInputStream> streams_;
    TypePtr wanted_;
    SerializationPtr serialization_;
};

} // namespace

std::unique_ptr<ColumnReader> open_wide_column(const Part& part, size_t column, PrefixOptions prefix) {
    auto reader = std::make_unique<WideColumnReader>(part, column);
    prefix.apply(part, *reader);
    if (prefix.structures != nullptr)
        reader->start(nullptr);
    return reader;
}

} // namespace parts
