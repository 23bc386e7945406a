// A scratchpad: a small memory inside a PE, which grants one access a cycle, round robin. An access
// that does not use the memory is granted at once. Port i has bit or field i of each vector.
module csa_scratchpad #(
    parameter int PORTS = 1,
    parameter int WORDS = 512,
    parameter int IN_FLIGHT = 64
) (
    input  logic                                   clock,
    input  logic                                   reset,
    // The configuration writes the first contents, a word at a time.
    input  logic                                   fill,
    input  logic [                           31:0] fill_index,
    input  logic [                           63:0] fill_data,
    input  logic [                      PORTS-1:0] issue,
    input  logic [ PORTS*csa_pkg::ACCESS_BITS-1:0] issued,
    output logic [                      PORTS-1:0] grant,
    output logic [ PORTS*csa_pkg::ACCESS_BITS-1:0] granted,
    input  logic [                      PORTS-1:0] request_valid,
    input  logic [PORTS*csa_pkg::ADDRESS_BITS-1:0] request_address,
    input  logic [                    PORTS*8-1:0] request_write_bytes,
    input  logic [                   PORTS*64-1:0] request_data,
    output logic [                           63:0] reply_data
);
  localparam int ACCESS_BITS = csa_pkg::ACCESS_BITS;
  localparam int INDEX_BITS = WORDS > 1 ? $clog2(WORDS) : 1;
  localparam int PORT_BITS = PORTS > 1 ? $clog2(PORTS) : 1;

  logic [PORTS-1:0] requests;
  logic [PORT_BITS-1:0] last_winner, winner;

  for (genvar i = 0; i < PORTS; i++) begin : port
    logic is_waiting, uses_memory;
    csa_waiting_accesses #(.IN_FLIGHT(IN_FLIGHT)) waiting (
        .clock, .reset, .issue(issue[i]), .issued(issued[ACCESS_BITS*i+:ACCESS_BITS]),
        .grant(grant[i]), .oldest(granted[ACCESS_BITS*i+:ACCESS_BITS]), .is_waiting, .uses_memory
    );
    assign requests[i] = is_waiting && uses_memory;
    assign grant[i] = is_waiting && (!uses_memory || winner == PORT_BITS'(i));
  end

  // The first request after the last winner wins, or else the first of all.
  always_comb begin
    winner = last_winner;
    for (int i = PORTS - 1; i >= 0; i--) begin
      if (requests[i]) winner = PORT_BITS'(i);
    end
    for (int i = PORTS - 1; i >= 0; i--) begin
      if (requests[i] && i > 32'(last_winner)) winner = PORT_BITS'(i);
    end
  end
  always_ff @(posedge clock) last_winner <= reset ? PORT_BITS'(PORTS - 1) : winner;

  logic [63:0] words[2**INDEX_BITS];
  logic [INDEX_BITS-1:0] index;
  logic [7:0] write_bytes;
  logic [63:0] write_data, write_mask;
  logic unused;

  assign unused = ^fill_index;
  assign index = fill ? fill_index[INDEX_BITS-1:0]
                      : request_address[csa_pkg::ADDRESS_BITS*winner+3+:INDEX_BITS];
  assign reply_data = words[index];
  assign write_bytes = fill ? 8'hff : request_write_bytes[8*winner+:8];
  assign write_data = fill ? fill_data : request_data[64*winner+:64];
  for (genvar i = 0; i < 8; i++) begin : lane
    assign write_mask[8*i+:8] = {8{write_bytes[i]}};
  end

  always_ff @(posedge clock) begin
    if (fill || (request_valid != 0 && !reset)) begin
      words[index] <= (reply_data & ~write_mask) | (write_data & write_mask);
    end
  end
endmodule
