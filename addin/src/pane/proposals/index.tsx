export { Locks } from "./locks";
export { ProposalsProvider } from "./provider";
export { ReplyProposals } from "./reply-proposals";
