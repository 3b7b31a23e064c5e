#include "formats/base/quoting.h"
#include "formats/part/part_readers.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

// Must agree with ClickHouse's MergeTreeReaderCompact.

namespace parts {
namespace {

/// A compact granule may be decoded whole, and a sparse one needs no bytes on disk to be of any size.
constexpr uint64_t max_compact_granule_rows = uint64_t{1} << 26;

/// All streams of a column follow one another, so this one object stands for each of them.
class CompactColumnReader final : public ColumnReader, public Streams, private Stream {
public:
    CompactColumnReader(const Part& part, size_t column)
        : part_(part), column_(column), rest_((*part.columns)[column].type) {
        compact = true;
    }

    Stream& get(const StreamName& /*name*/) override {
        ++stream_count_;
        return *this;
    }

    [[nodiscard]] bool has(const StreamName& name) const override {
        if (!part_.substreams)
            return true;
        return std::ranges::any_of((*part_.substreams)[column_].streams, [&](const std::string& listed) {
            return listed == name.name || listed == name.other_name;
        });
    }

    void start_granule() {
        if (granule_ >= part_.granule_count())
            throw Error::damaged("the part has fewer rows than were asked for").in(part_.path_of("count.txt"));
        unread_ = part_.granule_rows(granule_);
        if (unread_ > max_compact_granule_rows)
            throw Error::refused(
                fmt::format("a granule has {} rows, above the limit of {}", unread_, max_compact_granule_rows));
        if (!data_)
            data_ = part_.compact_data();
        reader_ = std::make_unique<BlockReader>(data_->data.file, data_->data.begin, data_->data.end);
        reader_->seek(mark(granule_, column_));
        stream_count_ = 0;
        serialization_ = stored_serialization(part_, column_, *this);
        serialization_->read_prefix();
    }

    void read(size_t rows, Column& out) override try {
        while (rows != 0) {
            if (taken_ < rest_.size()) {
                const size_t count = std::min(rows, rest_.size() - taken_);
                out.append(rest_, taken_, taken_ + count);
                taken_ += count;
                rows -= count;
                continue;
            }
            drop_rest();
            if (rest_.type != out.type)
                rest_ = Column(out.type);
            if (!serialization_)
                start_granule();
            // A column of several streams can only be decoded a whole granule at a time.
            if (unread_ <= rows || stream_count_ == 1)
                rows -= decode(std::min<uint64_t>(rows, unread_), out);
            else
                decode(unread_, rest_);
        }
    } catch (const Error& error) {
        throw error.in(part_.path_of("data.bin"));
    }

    void seek(size_t granule) override {
        drop_rest();
        serialization_.reset();
        granule_ = granule;
    }

    // Every granule is checked against the marks on both its sides as it is read.
    void verify_marks(size_t /*granule*/) override {}
    void verify_end() override {}

    [[nodiscard]] std::vector<std::string> files() const override { return {"data.bin"}; }

private:
    ByteReader& in() override { return *reader_; }
    Bytes& out() override { throw std::logic_error("a stream that is being read cannot be written"); }

    [[nodiscard]] Position mark(size_t granule, size_t column) const {
        return data_->marks.position(granule,
                                     part_.mark_format.version == 4 ? (*part_.substreams)[column].first : column);
    }

    void drop_rest() {
        rest_.clear();
        taken_ = 0;
    }

    bool ends_at_next_mark() {
        if (column_ + 1 < part_.columns->size())
            return reader_->stands_at(mark(granule_, column_ + 1));
        return granule_ + 1 < part_.granule_count() ? reader_->stands_at(mark(granule_ + 1, 0)) : reader_->at_end();
    }

    size_t decode(size_t rows, Column& out) {
        serialization_->read(rows, out);
        unread_ -= rows;
        if (unread_ != 0)
            return rows;
        if (!ends_at_next_mark())
            throw reader_->damaged(fmt::format("granule {} of column {} does not end at the next mark", granule_,
                                               quote_name_if_needed((*part_.columns)[column_].name)));
        serialization_.reset();
        reader_.reset();
        ++granule_;
        return rows;
    }

    const Part& part_;
    size_t column_;
    std::shared_ptr<const CompactData> data_;
    std::unique_ptr<BlockReader> reader_;
    SerializationPtr serialization_;
    size_t stream_count_ = 0;
    size_t granule_ = 0;
    uint64_t unread_ = 0; ///< Of that granule.
    Column rest_;         ///< A granule of which `taken_` rows have been handed out.
    size_t taken_ = 0;
};

} // namespace

std::unique_ptr<ColumnReader> open_compact_column(const Part& part, size_t column, PrefixOptions prefix) {
    auto reader = std::make_unique<CompactColumnReader>(part, column);
    prefix.apply(part, *reader);
    if (prefix.structures != nullptr)
        reader->start_granule();
    return reader;
}

} // namespace parts
