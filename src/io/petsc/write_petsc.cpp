#include <vector>

#include "io/output/model_writers.hpp"
#include "io/petsc/binary_matrix.hpp"

namespace valuerank::io {
namespace {

template <class Stored, class ValueAt>
void write_numbers(const PendingFile& file, Count byte, Count count, ValueAt value_at) {
  constexpr Count block_length = 1 << 17;
  std::vector<Stored> block;
  for (Count done = 0; done < count; done += std::ssize(block)) {
    block.resize(std::min(block_length, count - done));
    for (Count k = 0; k < std::ssize(block); ++k) {
      block[k] = petsc::swap_order(static_cast<Stored>(value_at(done + k)));
    }
    file.write_at(byte + done * Count{sizeof(Stored)},
                  {reinterpret_cast<const char*>(block.data()), block.size() * sizeof(Stored)});
  }
}

// Collective.
void write_matrix(const Communicator& communicator, const PendingFile& file, const RowsView& rows,
                  Count columns) {
  const std::array header{petsc::matrix_class, communicator.sum<Count>(rows.rows()), columns,
                          communicator.sum<Count>(rows.entries())};
  const Count first_row = communicator.sum_before(rows.rows());
  const Count first_entry = communicator.sum_before(rows.entries());
  const auto write_with = [&]<class Integer>(Integer /*of_this_type*/) {
    constexpr Count width = sizeof(Integer);
    if (communicator.rank() == 0)
      write_numbers<Integer>(file, 0, 4, [&](Count k) { return header[k]; });
    write_numbers<Integer>(file, width * (4 + first_row), rows.rows(),
                           [&](Count row) { return rows.length(static_cast<Index>(row)); });
    write_numbers<Integer>(file, width * (4 + header[1] + first_entry), rows.entries(),
                           [&](Count k) { return rows.columns[k]; });
    write_numbers<double>(file, width * (4 + header[1] + header[3]) + 8 * first_entry,
                          rows.entries(), [&](Count k) { return rows.values[k]; });
  };
  // Only a PETSc with 64-bit indices reads the wide kind, or could hold such a matrix.
  communicator.agree([&] {
    std::in_range<std::int32_t>(std::ranges::max(header)) ? write_with(std::int32_t{})
                                                          : write_with(std::int64_t{});
  });
}

}  // namespace

void write_petsc(ModelOutput& output) {
  const Model& model = output.model();
  const Communicator& communicator = model.communicator();
  const Index states = model.partition.owned();
  const Index actions = communicator.max(states > 0 ? model.first_row(1) : 0);
  bool uneven = false;
  for (Index i = 0; i < states; ++i)
    uneven |= model.first_row(i + 1) - model.first_row(i) != actions;
  output.refuse_if(uneven, "states that differ in their number of actions", {});
  const auto size = communicator.sum<Count>(model.rows.offsets.back());
  if (!std::in_range<std::int32_t>(size)) {
    output.note(fmt::format("only a PETSc with 64-bit indices reads {} entries", size));
  }
  write_matrix(communicator, output.open(), model.rows.view(), model.partition.states());

  for (const Rewards& rewards : model.rewards) {
    SparseRows table;
    communicator.agree([&] {
      table.reserve(states, model.rows.rows());
      model.for_each_row([&](Index i, Index row) {
        table.add(row - model.first_row(i),
                  row_reward(rewards, row) + common_entry_reward(model, rewards, row));
        if (row + 1 == model.first_row(i + 1)) table.end_row();
      });
    });
    write_matrix(communicator, output.open(".rewards.bin"), table.view(), actions);
  }
}

}  // namespace valuerank::io
