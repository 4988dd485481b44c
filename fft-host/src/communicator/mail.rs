//! Exchanges between the threads of one process, through the host's memory. They serve where NCCL cannot: on the CPU device, and
//! for several ranks on one card.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use crate::cuda::{GpuStream, Message};
use crate::error::{Error, ErrorKind, Result};

/// A rank's channels to and from each rank. Dropping them tells the others that it has gone.
pub(super) struct Mail {
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
    time_limit: Duration,
}

fn gone(peer: usize) -> Error {
    Error::new(ErrorKind::Peer, format!("rank {peer} has gone"))
}

impl Mail {
    pub fn between(ranks: usize, time_limit: Duration) -> Vec<Self> {
        let mut all = Vec::from_iter((0..ranks).map(|_| Self { to: Vec::new(), from: Vec::new(), time_limit }));
        for (sender, receiver) in (0..ranks).flat_map(|sender| (0..ranks).map(move |receiver| (sender, receiver))) {
            let (to, from) = channel();
            all[sender].to.push(to);
            all[receiver].from.push(from);
        }
        all
    }

    fn send(&self, peer: usize, bytes: Vec<u8>) -> Result<()> {
        self.to[peer].send(bytes).map_err(|_| gone(peer))
    }

    fn receive(&self, peer: usize, len: usize) -> Result<Vec<u8>> {
        match self.from[peer].recv_timeout(self.time_limit) {
            Ok(bytes) if bytes.len() == len => Ok(bytes),
            Ok(_) => Err(Error::new(ErrorKind::Peer, format!("rank {peer} is out of step"))),
            Err(RecvTimeoutError::Timeout) => Err(Error::timed_out(format_args!("rank {peer}"), self.time_limit)),
            Err(RecvTimeoutError::Disconnected) => Err(gone(peer)),
        }
    }

    pub fn gather(&self, own: &[u8]) -> Result<Vec<u8>> {
        (0..self.to.len()).try_for_each(|peer| self.send(peer, own.into()))?;
        Ok((0..self.from.len()).map(|peer| self.receive(peer, own.len())).collect::<Result<Vec<_>>>()?.concat())
    }

    /// It is done on return.
    ///
    /// # Safety
    /// The messages are memory of the stream's device, which only that stream uses.
    pub unsafe fn exchange(&self, stream: Option<&GpuStream>, sends: &[Message], receives: &[Message]) -> Result<()> {
        for &Message { peer, start, len } in sends {
            let mut bytes = vec![0; len];
            // SAFETY: the caller's duty, and the wait ends the copy.
            unsafe {
                match stream {
                    Some(stream) => stream.download(start, bytes.as_mut_ptr(), len).and(stream.wait())?,
                    None => start.copy_to_nonoverlapping(bytes.as_mut_ptr(), len),
                }
            }
            self.send(peer, bytes)?;
        }
        for &Message { peer, start, len } in receives {
            let bytes = self.receive(peer, len)?;
            // SAFETY: the caller's duty, and the wait ends the copy.
            unsafe {
                match stream {
                    Some(stream) => stream.upload(bytes.as_ptr(), start, len).and(stream.wait())?,
                    None => start.copy_from_nonoverlapping(bytes.as_ptr(), len),
                }
            }
        }
        Ok(())
    }
}
