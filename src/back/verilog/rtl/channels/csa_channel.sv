// A channel: the stages of a route, and the input queue at its end.
//
// The producer fires only while `in_ready` is set, and then raises `reserve`. Its token follows
// with `in_valid`, at once or after its latency. A token that follows later needs its slot kept
// meanwhile, so such a channel counts its credits. The slots for those tokens are part of
// QUEUE_SLOTS.
module csa_channel #(
    parameter int WIDTH = 64,
    parameter int STAGES = 0,
    parameter int QUEUE_SLOTS = 4,
    parameter bit HAS_LATENCY = 0,
    parameter int FIRST_TOKENS = 0,
    // How many tokens may be left when the phase has drained.
    parameter int RESTING_TOKENS = FIRST_TOKENS
) (
    input  logic        clock,
    input  logic        reset,
    // The consumer and every switch on the route are configured.
    input  logic        enable,
    input  logic [64*(FIRST_TOKENS > 0 ? FIRST_TOKENS : 1)-1:0] first_tokens,
    input  logic        reserve,
    input  logic        in_valid,
    output logic        in_ready,
    input  logic [63:0] in_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    // A token has had too few cycles to pass all the stages.
    output logic        busy,
    output logic        at_rest
);
  localparam int CAPACITY = QUEUE_SLOTS + 2 * STAGES;
  // All first tokens start in the queue, even those that take the slots of the stages.
  localparam int DEPTH = FIRST_TOKENS > QUEUE_SLOTS ? FIRST_TOKENS : QUEUE_SLOTS;
  localparam int COUNT_BITS = $clog2(CAPACITY + 1);

  // Link i leads into stage i, and the last link leads into the queue.
  for (genvar i = 0; i <= STAGES; i++) begin : link
    logic valid, ready;
    logic [WIDTH-1:0] data;
  end
  assign link[0].valid = in_valid;
  assign link[0].data = in_data[WIDTH-1:0];

  for (genvar i = 0; i < STAGES; i++) begin : route
    csa_stage #(.WIDTH(WIDTH)) stage (
        .clock, .reset, .enable,
        .in_valid(link[i].valid), .in_ready(link[i].ready), .in_data(link[i].data),
        .out_valid(link[i+1].valid), .out_ready(link[i+1].ready), .out_data(link[i+1].data)
    );
  end

  logic [WIDTH-1:0] oldest;
  csa_queue #(.WIDTH(WIDTH), .DEPTH(DEPTH), .FIRST_TOKENS(FIRST_TOKENS)) queue (
      .clock, .reset, .first_tokens,
      .in_valid(link[STAGES].valid), .in_ready(link[STAGES].ready), .in_data(link[STAGES].data),
      .out_valid, .out_ready, .out_data(oldest)
  );
  assign out_data = 64'(oldest);

  logic unused;
  assign unused = ^{in_data, reserve, link[0].ready};

  if (HAS_LATENCY || FIRST_TOKENS > 0) begin : credits
    logic [COUNT_BITS-1:0] taken_slots;
    always_ff @(posedge clock) begin
      if (reset) taken_slots <= COUNT_BITS'(FIRST_TOKENS);
      else taken_slots <= taken_slots + COUNT_BITS'(reserve) - COUNT_BITS'(out_ready);
    end
    assign in_ready = enable && taken_slots != COUNT_BITS'(CAPACITY);
    assign at_rest = 32'(taken_slots) <= RESTING_TOKENS;
  end else begin : no_credits
    assign in_ready = enable && link[0].ready;
    assign at_rest = !out_valid;
  end

  if (STAGES == 0) begin : near
    assign busy = 1'b0;
  end else begin : far
    logic [STAGES-1:0] recent_tokens;
    always_ff @(posedge clock) recent_tokens <= reset ? '0 : STAGES'({recent_tokens, in_valid});
    assign busy = recent_tokens != 0;
  end
endmodule
