// An input queue of DEPTH slots. A token that enters can leave in the next cycle, and its slot is
// free in the cycle after it has left. A reset leaves FIRST_TOKENS tokens in it. The consumer sets
// `out_ready` only while there is a token, since an operator is ready only when it fires.
//
// A short queue is a shift register, which needs no pointers. A long one is a ring in a memory.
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
  localparam int LONGEST_SHIFT_REGISTER = 16;
  localparam int INDEX_BITS = $clog2(DEPTH);
  localparam int COUNT_BITS = $clog2(DEPTH + 1);

  logic [COUNT_BITS-1:0] count;
  logic unused;

  assign unused = ^first_tokens;
  assign in_ready = count != COUNT_BITS'(DEPTH);
  assign out_valid = count != 0;

  always_ff @(posedge clock) begin
    if (reset) count <= COUNT_BITS'(FIRST_TOKENS);
    else count <= count + COUNT_BITS'(in_valid && in_ready) - COUNT_BITS'(out_ready);
  end

  if (DEPTH <= LONGEST_SHIFT_REGISTER) begin : shift_register
    // The newest token is lowest.
    logic [DEPTH*WIDTH-1:0] slots, first_slots;
    if (FIRST_TOKENS == 0) begin : empty
      assign first_slots = '0;
    end else begin : filled
      always_comb begin
        first_slots = '0;
        for (int i = 0; i < FIRST_TOKENS; i++) begin
          first_slots[WIDTH*(FIRST_TOKENS-1-i)+:WIDTH] = first_tokens[64*i+:WIDTH];
        end
      end
    end
    assign out_data = slots[WIDTH*INDEX_BITS'(count-1'b1)+:WIDTH];

    always_ff @(posedge clock) begin
      if (in_valid && in_ready) slots <= {slots[(DEPTH-1)*WIDTH-1:0], in_data};
      if (reset && FIRST_TOKENS > 0) slots <= first_slots;
    end
  end else begin : ring
    localparam logic [INDEX_BITS-1:0] LAST = INDEX_BITS'(DEPTH - 1);

    logic [WIDTH-1:0] slots[DEPTH];
    logic [INDEX_BITS-1:0] head, tail;
    assign out_data = slots[head];

    always_ff @(posedge clock) begin
      if (reset) head <= '0;
      else if (out_ready) head <= head == LAST ? '0 : head + 1'b1;

      if (reset) tail <= INDEX_BITS'(FIRST_TOKENS % DEPTH);
      else if (in_valid && in_ready) tail <= tail == LAST ? '0 : tail + 1'b1;

      if (in_valid && in_ready && !reset) slots[tail] <= in_data;
    end

    for (genvar i = 0; i < FIRST_TOKENS; i++) begin : first_token
      always_ff @(posedge clock) if (reset) slots[i] <= first_tokens[64*i+:WIDTH];
    end
  end
endmodule
