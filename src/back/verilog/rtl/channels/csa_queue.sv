// An input queue: a ring of DEPTH slots. A token that enters can leave in the next cycle, and its
// slot is free in the cycle after it has left. A reset leaves FIRST_TOKENS tokens in it.
module csa_queue #(
    parameter int WIDTH = 64,
    parameter int DEPTH = 4,
    parameter int FIRST_TOKENS = 0
) (
    input  logic             clock,
    input  logic             reset,
    // One word for each token, with the oldest lowest.
    input  logic [64*(FIRST_TOKENS > 0 ? FIRST_TOKENS : 1)-1:0] first_tokens,
    input  logic             in_valid,
    output logic             in_ready,
    input  logic [WIDTH-1:0] in_data,
    output logic             out_valid,
    input  logic             out_ready,
    output logic [WIDTH-1:0] out_data
);
  localparam int INDEX_BITS = $clog2(DEPTH);
  localparam int COUNT_BITS = $clog2(DEPTH + 1);
  localparam logic [INDEX_BITS-1:0] LAST = INDEX_BITS'(DEPTH - 1);

  logic [WIDTH-1:0] slots[DEPTH];
  logic [INDEX_BITS-1:0] head, tail;
  logic [COUNT_BITS-1:0] count;
  logic pushes, pops;
  logic unused;

  assign unused = ^first_tokens;
  assign in_ready = count != COUNT_BITS'(DEPTH);
  assign out_valid = count != 0;
  assign out_data = slots[head];
  assign pushes = in_valid && in_ready;
  assign pops = out_valid && out_ready;

  always_ff @(posedge clock) begin
    if (reset) begin
      head <= '0;
      tail <= INDEX_BITS'(FIRST_TOKENS % DEPTH);
      count <= COUNT_BITS'(FIRST_TOKENS);
    end else begin
      if (pops) head <= head == LAST ? '0 : head + 1'b1;
      if (pushes) tail <= tail == LAST ? '0 : tail + 1'b1;
      count <= count + COUNT_BITS'(pushes) - COUNT_BITS'(pops);
    end
    if (pushes) slots[tail] <= in_data;
  end

  for (genvar i = 0; i < FIRST_TOKENS; i++) begin : first_token
    always_ff @(posedge clock) if (reset) slots[i] <= first_tokens[64*i+:WIDTH];
  end
endmodule
