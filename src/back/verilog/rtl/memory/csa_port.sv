// Carries out an operator's granted accesses on the storage, and sends their replies.
//
// An access takes effect in the cycle of its grant. The storage answers a request in that cycle,
// with the aligned word that holds the address, and then writes the bytes of `request_write_bytes`.
// The port holds the reply back for the rest of LATENCY.
module csa_port #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter bit WRITES = 0,
    // What an atomic does. A plain store acts as a swap.
    parameter csa_pkg::operation_t OPERATION = csa_pkg::SWAP,
    // The data go to the log as they are, and nothing is written.
    parameter bit IS_PRINT = 0,
    parameter int LATENCY = 4,
    parameter int IN_FLIGHT = 64,
    // A float atomic may delay the start of an access.
    parameter bit MAY_START_LATE = 0
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        issue,
    output logic        has_capacity,
    input  logic        grant,
    input  csa_pkg::access_t access,
    // The cycles from the grant to the start of the access.
    input  logic [31:0] delay,
    output logic        request_valid,
    output logic [csa_pkg::ADDRESS_BITS-1:0] request_address,
    output logic [ 7:0] request_write_bytes,
    output logic [63:0] request_data,
    input  logic [63:0] reply_data,
    output logic        out_valid,
    output logic [63:0] out_data,
    output logic        done_valid,
    output logic [63:0] done_data,
    // An access is granted now, or its reply is on its way.
    output logic        busy,
    output logic        at_rest
);
  localparam int COUNT_BITS = $clog2(IN_FLIGHT + 1);

  logic [5:0] offset;
  logic [63:0] last_word, word, found, value, new_value;
  assign offset = {access.address[2:0], 3'd0};
  assign word = access.is_read_ahead ? last_word : reply_data;
  assign found = access.uses_memory || access.is_read_ahead ? word >> offset : access.data;
  always_ff @(posedge clock) if (request_valid) last_word <= reply_data;

  csa_extend #(.TYPE(TYPE)) element (.bits(found), .word(value));
  csa_atomic #(.OPERATION(OPERATION), .TYPE(TYPE)) update (
      .old_value(value), .operand(access.data), .expected(access.expected), .new_value
  );

  assign request_valid = grant && access.uses_memory;
  assign request_address = access.address;
  assign request_write_bytes = WRITES && !IS_PRINT ? access.bytes : 8'd0;
  assign request_data = IS_PRINT ? access.data : new_value << offset;

  logic replies, is_replying;
  logic [1:0] sends, sent;
  assign sends = {access.sends_value, access.sends_done};

  if (MAY_START_LATE) begin : variable_latency
    csa_reply_queue #(.WIDTH(66), .DEPTH(IN_FLIGHT)) queue (
        .clock, .reset, .busy(is_replying),
        .in_valid(grant), .in_data({sends, value}), .wait_cycles(delay + LATENCY - 1),
        .out_valid(replies), .out_data({sent, out_data})
    );
  end else begin : fixed_latency
    logic unused_delay, unused_busy, unused_valid;
    assign unused_delay = ^delay;
    csa_pipeline #(.WIDTH(2), .REGISTERS(LATENCY - 1)) tokens (
        .clock, .reset, .busy(is_replying),
        .in_valid(grant), .in_data(sends), .out_valid(replies), .out_data(sent)
    );
    csa_pipeline #(.REGISTERS(LATENCY - 1)) values (
        .clock, .reset, .busy(unused_busy),
        .in_valid(grant), .in_data(value), .out_valid(unused_valid), .out_data
    );
  end

  assign out_valid = replies && sent[1];
  assign done_valid = replies && sent[0];
  assign done_data = 64'd0;
  assign busy = grant || is_replying;

  logic [COUNT_BITS-1:0] outstanding;
  assign has_capacity = outstanding != COUNT_BITS'(IN_FLIGHT);
  assign at_rest = outstanding == 0;
  always_ff @(posedge clock) begin
    outstanding <= reset ? '0 : outstanding + COUNT_BITS'(issue) - COUNT_BITS'(replies);
  end
endmodule
