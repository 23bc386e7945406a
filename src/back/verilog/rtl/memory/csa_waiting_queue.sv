// A queue whose entries can be seen, and can leave, in the cycle in which they are pushed. Accesses
// wait in one for their grants. Its user never pushes into a full queue.
module csa_waiting_queue #(
    parameter int WIDTH = 64,
    parameter int DEPTH = 64,
    // How many of the oldest entries can be seen.
    parameter int VISIBLE = 1
) (
    input  logic                       clock,
    input  logic                       reset,
    input  logic                       push,
    input  logic [          WIDTH-1:0] pushed,
    input  logic                       pop,
    output logic [$clog2(DEPTH+1)-1:0] count,
    // The oldest entry is lowest.
    output logic [  VISIBLE*WIDTH-1:0] oldest
);
  localparam int COUNT_BITS = $clog2(DEPTH + 1);
  localparam int INDEX_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1;

  logic [WIDTH-1:0] slots[2**INDEX_BITS];
  logic [INDEX_BITS-1:0] head, tail;
  logic [COUNT_BITS-1:0] stored;

  assign count = stored + COUNT_BITS'(push);

  always_comb begin
    for (int i = 0; i < VISIBLE; i++) begin
      oldest[WIDTH*i+:WIDTH] = i < 32'(stored) ? slots[head+INDEX_BITS'(i)] : pushed;
    end
  end

  always_ff @(posedge clock) begin
    head <= reset ? '0 : head + INDEX_BITS'(pop);
    tail <= reset ? '0 : tail + INDEX_BITS'(push);
    stored <= reset ? '0 : count - COUNT_BITS'(pop);
    if (push) slots[tail] <= pushed;
  end
endmodule
