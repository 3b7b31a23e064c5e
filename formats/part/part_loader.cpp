#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "formats/base/workers.h"
#include "formats/part/inferred_forms.h"
#include "formats/part/known_files.h"
#include "formats/part/packed_part.h"

#include <algorithm>
#include <bit>
#include <mutex>

// Must agree with ClickHouse's IMergeTreeDataPart::loadColumnsChecksumsIndexes.

namespace parts {
namespace {

constexpr uint64_t usual_index_granularity = 8192;
constexpr uint64_t max_part_rows = uint64_t{1} << 48;
/// A compact part's marks stay in memory after loading if they are no larger than this.
constexpr size_t cached_marks_bytes = 1024;

/// Parses each distinct text once, and keeps the result for good: thousands of parts have the same columns.
template <class Parsed>
std::shared_ptr<const Parsed> parse_shared(std::string text) {
    static std::mutex mutex;
    static auto& known = *new std::unordered_map<std::string, const Parsed>;
    thread_local const std::pair<const std::string, const Parsed>* last = nullptr;
    if (last == nullptr || last->first != text) {
        const std::scoped_lock lock(mutex);
        auto found = known.find(text);
        if (found == known.end()) {
            Parsed parsed = Parsed::parse(text);
            if constexpr (std::is_same_v<Parsed, ColumnList>)
                parsed.make_types_last();
            found = known.emplace(std::move(text), std::move(parsed)).first;
        }
        last = &*found;
    }
    return {std::shared_ptr<const Parsed>(), &last->second};
}

/// Finds one of the files that a column has in a wide part, by letting its serialization name its streams.
class StreamFinder final : public Streams, private Stream {
public:
    explicit StreamFinder(const Part& part) : part_(part) {}

    Stream& get(const StreamName& name) override {
        if (!stem)
            stem = part_.find_stream(name);
        return *this;
    }
    [[nodiscard]] bool has(const StreamName& name) const override { return part_.find_stream(name).has_value(); }

    std::optional<std::string> stem;

private:
    ByteReader& in() override { return nothing_; }
    Bytes& out() override { return discarded_; }

    const Part& part_;
    ByteReader nothing_;
    Bytes discarded_;
};

std::optional<std::string> any_stream_of(const Part& part, const NameAndType& column) {
    StreamFinder finder(part);
    const StreamPath path{.stream = escape_for_file_name(column.name), .versions = part.serialization.versions};
    finder.get({.name = path.stream});
    if (!finder.stem)
        make_serialization(column.type, path, finder)->write_prefix();
    return finder.stem;
}

bool names_agree(const ColumnList& columns, const Substreams& substreams) {
    if (columns.size() != substreams.size())
        return false;
    for (size_t i = 0; i < columns.size(); ++i)
        if (columns[i].name != substreams[i].name)
            return false;
    return true;
}

/// Each step reads one file. With `faults`, a step that fails is recorded and the loader does what it can without.
class PartLoader {
public:
    PartLoader(Part& part, const PartPlace& place, uint64_t index_granularity, std::vector<Error>* faults)
        : part_(part), index_granularity_(index_granularity), faults_(faults) {
        part.directory = place.directory;
        part.name = place.name;
        part.storage = place.storage;
        if (place.directory.ends_with(projection_suffix)) {
            part.projection = base_name(place.directory);
            part.projection.resize(part.projection.size() - projection_suffix.size());
        }
    }

    /// Whether rows can be read.
    bool load(const std::shared_ptr<const ColumnList>& assumed_columns) {
        return run_steps(assumed_columns) && !is_stopped_;
    }

private:
    bool run_steps(const std::shared_ptr<const ColumnList>& assumed_columns) {
        part_.columns = std::make_shared<const ColumnList>();
        if (!step("checksums.txt", [&] { read_checksums(); })) {
            part_.has_hashes = false;
            is_stopped_ = !is_damage();
            step("", [&] { list_files_on_disk(); });
        }
        // Servers that named parts by their dates wrote no count.txt.
        if (!part_.name.is_date_named() || part_.checksums.find("count.txt") != nullptr)
            has_count_ = step("count.txt", [&] { read_count(); });
        const bool has_format = step("checksums.txt", [&] { find_mark_format(); });
        const bool has_substreams = step("columns_substreams.txt", [&] { read_substreams(); });
        if (!step("columns.txt", [&] { read_columns(); }) && (!is_damage() || !assume(assumed_columns)))
            return false;
        const bool has_forms = step("serialization.json", [&] { read_serialization(); }) || infer_forms();
        if (!has_format)
            return false;
        has_count_ = has_count_ || (has_forms && count_by_column_size());
        if (!part_.is_compact())
            return read_wide_granules() && has_forms;
        return (has_substreams || part_.mark_format.version == 3) &&
               step("data" + part_.mark_format.extension(), [&] { read_compact_granules(); }) && has_forms;
    }

    template <class Step>
    bool step(std::string_view file, Step run) {
        try {
            if (!is_stopped_)
                run();
            return !is_stopped_;
        } catch (const Error& error) {
            fail(error.in(file.empty() ? part_.directory : part_.path_of(file)));
            return false;
        }
    }

    void fail(Error error) {
        if (faults_ == nullptr)
            throw std::move(error);
        is_stopped_ = error.kind == ErrorKind::unreadable;
        faults_->push_back(std::move(error));
    }

    /// Asked after a step has failed.
    [[nodiscard]] bool is_damage() const { return !is_stopped_ && faults_->back().kind == ErrorKind::damaged; }

    [[nodiscard]] std::string unlisted(std::string_view file) const { return part_.storage.read(part_.path_of(file)); }

    void read_checksums() try {
        part_.checksums = Checksums::parse(unlisted("checksums.txt"));
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged || !part_.storage.exists(part_.path_of(packed_part_file)))
            throw;
        part_.storage = with_unpacked_part(part_.storage, part_.directory);
        part_.checksums = Checksums::parse(unlisted("checksums.txt"));
    }

    void list_files_on_disk() {
        std::vector<FileChecksum> files;
        for (const DirectoryEntry& entry : part_.storage.list(part_.directory)) {
            const auto size = part_.storage.file_size(part_.path_of(entry.name));
            if (!is_unlisted_by_design(entry.name) && (size || entry.name.ends_with(projection_suffix)))
                files.push_back({.name = entry.name, .size = size.value_or(0)});
        }
        part_.checksums = Checksums(std::move(files));
    }

    void read_count() {
        const std::string text = part_.read("count.txt");
        const auto rows = parse_decimal<uint64_t>(text);
        if (!rows || *rows > max_part_rows)
            throw TextScanner(text).damaged("the file does not hold a number of rows");
        part_.rows = *rows;
    }

    /// Takes the rows from the recorded size of a dense column of fixed width, if a wide part has one.
    bool count_by_column_size() {
        for (size_t i = 0; i < part_.columns->size() && !part_.is_compact(); ++i) {
            const Type& type = *(*part_.columns)[i].type;
            const FileChecksum* file = part_.checksums.find(escape_for_file_name((*part_.columns)[i].name) + ".bin");
            const SparseInfo* form = part_.sparse_info(i);
            if (type.layout == Layout::fixed && type.width != 0 && (form == nullptr || !form->sparse) &&
                file != nullptr && file->is_compressed && file->uncompressed_size <= max_part_rows) {
                part_.rows = file->uncompressed_size / type.width;
                return true;
            }
        }
        return false;
    }

    void find_mark_format() {
        for (const FileChecksum& file : part_.checksums.files()) {
            const auto format = MarkFormat::of_file(file.name);
            if (format && (!format->is_compact() || file.name.starts_with("data."))) {
                part_.mark_format = *format;
                return;
            }
        }
        require_known_files(part_);
        throw Error::damaged("the part has no marks");
    }

    void read_substreams() {
        constexpr std::string_view file = "columns_substreams.txt";
        auto text = part_.mark_format.version == 4 ? unlisted(file) : part_.read_unlisted(file);
        if (text)
            part_.substreams = parse_shared<Substreams>(std::move(*text));
    }

    void read_columns() {
        const auto columns = parse_shared<ColumnList>(unlisted("columns.txt"));
        if (part_.substreams && !names_agree(*columns, *part_.substreams)) {
            if (part_.mark_format.version == 4)
                throw Error::damaged("it does not list the same columns as columns_substreams.txt");
            // Only .mrk4 depends on the list, and mutations have left stale ones in parts that are sound.
            part_.substreams = nullptr;
        }
        part_.columns = columns;
        for (size_t i = 0; i < columns->size(); ++i)
            if (const Error* refusal = columns->refusal(i))
                fail(refusal->in(part_.path_of("columns.txt")));
    }

    /// Takes those of the table's columns that the part's other files show it to have.
    bool assume(const std::shared_ptr<const ColumnList>& assumed) {
        std::vector<NameAndType> present;
        if (assumed && part_.substreams) {
            for (size_t i = 0; i < part_.substreams->size(); ++i)
                if (const auto position = assumed->find((*part_.substreams)[i].name))
                    present.push_back((*assumed)[*position]);
            if (present.size() != part_.substreams->size())
                present.clear();
        } else if (assumed) {
            std::ranges::copy_if(*assumed, std::back_inserter(present), [&](const NameAndType& column) {
                return part_.is_compact() || any_stream_of(part_, column);
            });
        }
        part_.columns = std::make_shared<const ColumnList>(std::move(present));
        return part_.columns->size() != 0;
    }

    void read_serialization() {
        if (part_.checksums.find("serialization.json") != nullptr)
            part_.serialization = SerializationInfo::parse(part_.read("serialization.json"), *part_.columns);
        else if (!part_.has_hashes && !infer_serialization(part_).columns.empty())
            throw Error::damaged("the file is missing");
    }

    /// A form that is refused stays unknown.
    bool infer_forms() {
        if (!is_damage())
            return false;
        part_.serialization = infer_serialization(part_);
        return true;
    }

    void read_compact_granules() {
        const auto compact = part_.compact_data();
        set_granules(compact->marks);
        if (compact->marks.memory_bytes() > cached_marks_bytes)
            part_.drop_cache();
    }

    /// No checksum covers columns.txt, so every column's files are looked for: a changed name would lose its data.
    bool read_wide_granules() {
        bool found = false;
        for (size_t i = 0; i < part_.columns->size(); ++i) {
            const NameAndType& column = (*part_.columns)[i];
            std::optional<std::string> stem;
            step("columns.txt", [&] {
                stem = any_stream_of(part_, column);
                if (!stem && part_.columns->refusal(i) == nullptr)
                    throw Error::damaged("the part has no file for column " + quote(column.name, '`'));
            });
            if (stem && !found)
                found = step(*stem + part_.mark_format.extension(), [&] { set_granules(part_.read_marks(*stem)); });
        }
        return found;
    }

    void set_granules(const Marks& marks) {
        if (part_.mark_format.has_row_counts())
            set_counted_granules(marks);
        else
            set_even_granules(marks.size());
    }

    void set_counted_granules(const Marks& marks) {
        const bool has_final_mark = marks.size() != 0 && marks.rows(marks.size() - 1) == 0;
        std::vector<uint64_t> starts(marks.size() + (has_final_mark ? 0 : 1));
        for (size_t i = 1; i < starts.size(); ++i) {
            if (marks.rows(i - 1) > max_part_rows - starts[i - 1])
                throw Error::damaged("mark " + std::to_string(i - 1) + " claims more rows than a part can have");
            starts[i] = starts[i - 1] + marks.rows(i - 1);
        }
        // Servers before 21.1 count the last granule of a wide part as full.
        const bool may_be_short = has_count_ && !part_.is_compact() && starts.size() > 1;
        if (may_be_short && part_.rows > starts[starts.size() - 2] && part_.rows < starts.back())
            starts.back() = part_.rows;
        if (has_count_ && starts.back() != part_.rows)
            fail(Error::damaged("it says " + std::to_string(part_.rows) + " rows, but the marks count " +
                                std::to_string(starts.back()))
                     .in(part_.path_of("count.txt")));
        part_.rows = starts.back();
        part_.granule_starts = std::move(starts);
        part_.has_final_mark = has_final_mark;
    }

    void set_even_granules(uint64_t marks) {
        const uint64_t rows = part_.rows;
        const auto fits = [&](uint64_t step) { return step != 0 && (rows + step - 1) / step == marks; };
        uint64_t granularity = index_granularity_ != 0 ? index_granularity_ : usual_index_granularity;
        if (index_granularity_ == 0 && !fits(granularity) && marks != 0) {
            const uint64_t least = (rows + marks - 1) / marks;
            granularity = fits(std::bit_ceil(least)) ? std::bit_ceil(least) : least;
        }
        if (!has_count_ || !fits(granularity))
            throw Error::damaged(std::to_string(marks) + " marks do not fit the rows of count.txt at " +
                                     std::to_string(granularity) + " rows a granule",
                                 "check index_granularity in the table definition, or restore the part");
        part_.granules_guessed = index_granularity_ == 0 && marks > 1;
        part_.granule_starts.resize(marks + 1);
        for (uint64_t i = 0; i <= marks; ++i)
            part_.granule_starts[i] = std::min(i * granularity, rows);
    }

    Part& part_;
    uint64_t index_granularity_;
    std::vector<Error>* faults_;
    bool has_count_ = false;
    /// What is unavailable or unknown is not made up for: the later steps would take the gap for damage.
    bool is_stopped_ = false;
};

} // namespace

bool is_unlisted_content(std::string_view file) {
    constexpr std::string_view names[] = {
        "columns.txt",          "columns_substreams.txt", "default_compression_codec.txt",
        "metadata_version.txt", "txn_version.txt",        "invalidated_system_columns.txt"};
    // The first inverted indexes kept their .gin_* files out of the list.
    return std::ranges::find(names, file) != std::end(names) || file.find(".gin_") != std::string_view::npos;
}

bool is_unlisted_by_design(std::string_view file) {
    constexpr std::string_view of_one_copy[] = {"checksums.txt", "txn_version.txt.tmp", "delete-on-destroy.txt",
                                                "frozen_metadata.txt"};
    return is_unlisted_content(file) || std::ranges::find(of_one_copy, file) != std::end(of_one_copy);
}

Part load_part(const PartPlace& place, uint64_t index_granularity) {
    Part part;
    PartLoader(part, place, index_granularity, nullptr).load(nullptr);
    return part;
}

std::vector<Part> load_parts(std::span<const PartPlace> places, uint64_t index_granularity) {
    std::vector<Part> loaded(places.size());
    parallel_for(places.size(), [&](size_t i) { loaded[i] = load_part(places[i], index_granularity); });
    return loaded;
}

LenientPart load_part_leniently(const PartPlace& place, uint64_t index_granularity,
                                const std::shared_ptr<const ColumnList>& assumed_columns) {
    LenientPart loaded;
    loaded.readable = PartLoader(loaded.part, place, index_granularity, &loaded.faults).load(assumed_columns);
    return loaded;
}

} // namespace parts
